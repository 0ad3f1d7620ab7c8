# Down the subject's right side, up the midline, down the left side.
name: face
picture: face
normalise: [GB1_R, GB1_L]
points:
  - {name: BL1_R, reference: [0.432, 0.463]}
  - {name: BL2_R, reference: [0.425, 0.400]}
  - {name: EX-HN4_R, reference: [0.347, 0.385]}
  - {name: GB14_R, reference: [0.347, 0.312]}
  - {name: ST8_R, reference: [0.245, 0.194]}
  - {name: TE23_R, reference: [0.240, 0.408]}
  - {name: EX-HN5_R, reference: [0.195, 0.438]}
  - {name: GB1_R, reference: [0.240, 0.473]}
  - {name: ST1_R, reference: [0.347, 0.506]}
  - {name: ST2_R, reference: [0.347, 0.550]}
  - {name: LI20_R, reference: [0.400, 0.619]}
  - {name: ST3_R, reference: [0.347, 0.648]}
  - {name: SI18_R, reference: [0.275, 0.615]}
  - {name: ST7_R, reference: [0.205, 0.590]}
  - {name: ST6_R, reference: [0.247, 0.729]}
  - {name: ST4_R, reference: [0.352, 0.740]}
  - {name: LI19_R, reference: [0.450, 0.677]}
  - {name: CV24, reference: [0.500, 0.808]}
  - {name: GV26, reference: [0.500, 0.675]}
  - {name: GV25, reference: [0.500, 0.610]}
  - {name: EX-HN3, reference: [0.500, 0.398]}
  - {name: GV24, reference: [0.500, 0.167]}
  - {name: BL1_L, reference: [0.568, 0.463]}
  - {name: BL2_L, reference: [0.575, 0.400]}
  - {name: EX-HN4_L, reference: [0.652, 0.385]}
  - {name: GB14_L, reference: [0.652, 0.312]}
  - {name: ST8_L, reference: [0.755, 0.194]}
  - {name: TE23_L, reference: [0.760, 0.408]}
  - {name: EX-HN5_L, reference: [0.805, 0.438]}
  - {name: GB1_L, reference: [0.760, 0.473]}
  - {name: ST1_L, reference: [0.652, 0.506]}
  - {name: ST2_L, reference: [0.652, 0.550]}
  - {name: LI20_L, reference: [0.600, 0.619]}
  - {name: ST3_L, reference: [0.652, 0.648]}
  - {name: SI18_L, reference: [0.725, 0.615]}
  - {name: ST7_L, reference: [0.795, 0.590]}
  - {name: ST6_L, reference: [0.752, 0.729]}
  - {name: ST4_L, reference: [0.647, 0.740]}
  - {name: LI19_L, reference: [0.550, 0.677]}
