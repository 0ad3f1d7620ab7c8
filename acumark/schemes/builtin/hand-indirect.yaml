# The back of one hand, with landmarks from which an indirect dataset derives the acupoints.
name: hand-indirect
picture: hand
points:
  - {name: LI5, reference: [0.223, 0.826]}
  - {name: LI4, reference: [0.207, 0.629]}
  - {name: LI3, reference: [0.188, 0.538]}
  - {name: LI2, reference: [0.180, 0.448]}
  - {name: TE2, reference: [0.366, 0.474]}
  - {name: TE3, reference: [0.354, 0.576]}
  - {name: SI3, reference: [0.407, 0.583]}
  - {name: TE4, reference: [0.307, 0.838]}
  - {name: wrist_ulnar, landmark: true, reference: [0.365, 0.87]}
  - {name: wrist_radial, landmark: true, reference: [0.222, 0.87]}
  - {name: thumb_mcp, landmark: true, reference: [0.135, 0.65]}
  - {name: index_mcp, landmark: true, reference: [0.222, 0.49]}
  - {name: little_mcp, landmark: true, reference: [0.392, 0.535]}
lines:
  - [LI2, LI3, LI4, LI5]
  - [TE2, TE3, TE4]
