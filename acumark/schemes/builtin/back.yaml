# The landmarks, from which the rest follow. Then down the spine, up the subject's left side, across the
# shoulders, down the right side.
name: back
picture: back
normalise: [GV14, GV3]
points:
  - {name: spinous_c7, landmark: true, reference: [0.500, 0.130]}
  - {name: spinous_t7, landmark: true, reference: [0.500, 0.376]}
  - {name: spinous_l4, landmark: true, reference: [0.500, 0.765]}
  - {name: scapula_inner_L, landmark: true, reference: [0.357, 0.238]}
  - {name: scapula_inner_R, landmark: true, reference: [0.643, 0.238]}
  - {name: acromion_L, landmark: true, reference: [0.124, 0.223]}
  - {name: acromion_R, landmark: true, reference: [0.876, 0.223]}
  - {name: armpit_L, landmark: true, reference: [0.185, 0.387]}
  - {name: armpit_R, landmark: true, reference: [0.815, 0.387]}
  - {name: GV14, reference: [0.500, 0.147]}
  - {name: GV13, reference: [0.500, 0.180]}
  - {name: GV12, reference: [0.500, 0.248]}
  - {name: GV11, reference: [0.500, 0.319]}
  - {name: GV9, reference: [0.500, 0.393]}
  - {name: GV8, reference: [0.500, 0.469]}
  - {name: GV6, reference: [0.500, 0.548]}
  - {name: GV4, reference: [0.500, 0.692]}
  - {name: GV3, reference: [0.500, 0.789]}
  - {name: BL25_L, reference: [0.428, 0.789]}
  - {name: BL52_L, reference: [0.357, 0.692]}
  - {name: BL23_L, reference: [0.428, 0.692]}
  - {name: BL22_L, reference: [0.428, 0.644]}
  - {name: BL21_L, reference: [0.428, 0.589]}
  - {name: BL20_L, reference: [0.428, 0.548]}
  - {name: BL19_L, reference: [0.428, 0.508]}
  - {name: BL18_L, reference: [0.428, 0.469]}
  - {name: BL17_L, reference: [0.428, 0.393]}
  - {name: BL15_L, reference: [0.428, 0.319]}
  - {name: BL14_L, reference: [0.428, 0.283]}
  - {name: BL13_L, reference: [0.428, 0.248]}
  - {name: BL12_L, reference: [0.428, 0.214]}
  - {name: BL11_L, reference: [0.428, 0.180]}
  - {name: SI15_L, reference: [0.404, 0.147]}
  - {name: SI14_L, reference: [0.357, 0.180]}
  - {name: SI13_L, reference: [0.333, 0.223]}
  - {name: SI12_L, reference: [0.252, 0.218]}
  - {name: SI10_L, reference: [0.183, 0.247]}
  - {name: SI9_L, reference: [0.185, 0.350]}
  - {name: SI11_L, reference: [0.272, 0.292]}
  - {name: BL43_L, reference: [0.357, 0.283]}
  - {name: BL43_R, reference: [0.643, 0.283]}
  - {name: SI11_R, reference: [0.728, 0.292]}
  - {name: SI9_R, reference: [0.815, 0.350]}
  - {name: SI10_R, reference: [0.817, 0.247]}
  - {name: SI12_R, reference: [0.748, 0.218]}
  - {name: SI13_R, reference: [0.667, 0.223]}
  - {name: SI14_R, reference: [0.643, 0.180]}
  - {name: SI15_R, reference: [0.596, 0.147]}
  - {name: BL11_R, reference: [0.572, 0.180]}
  - {name: BL12_R, reference: [0.572, 0.214]}
  - {name: BL13_R, reference: [0.572, 0.248]}
  - {name: BL14_R, reference: [0.572, 0.283]}
  - {name: BL15_R, reference: [0.572, 0.319]}
  - {name: BL17_R, reference: [0.572, 0.393]}
  - {name: BL18_R, reference: [0.572, 0.469]}
  - {name: BL19_R, reference: [0.572, 0.508]}
  - {name: BL20_R, reference: [0.572, 0.548]}
  - {name: BL21_R, reference: [0.572, 0.589]}
  - {name: BL22_R, reference: [0.572, 0.644]}
  - {name: BL23_R, reference: [0.572, 0.692]}
  - {name: BL52_R, reference: [0.643, 0.692]}
  - {name: BL25_R, reference: [0.572, 0.789]}
lines:
  - [GV14, GV13, GV12, GV11, GV9, GV8, GV6, GV4, GV3]
  - [BL11_L, BL12_L, BL13_L, BL14_L, BL15_L, BL17_L, BL18_L, BL19_L, BL20_L, BL21_L, BL22_L, BL23_L, BL25_L]
  - [BL11_R, BL12_R, BL13_R, BL14_R, BL15_R, BL17_R, BL18_R, BL19_R, BL20_R, BL21_R, BL22_R, BL23_R, BL25_R]
rules:
  # The gaps below the spinous processes. Vertebrae grow taller down the spine.
  GV14: {kind: between, from: spinous_c7, to: spinous_t7, share: 0.07}
  GV13: {kind: between, from: spinous_c7, to: spinous_t7, share: 0.2}
  below_t2: {kind: between, from: spinous_c7, to: spinous_t7, share: 0.34}
  GV12: {kind: between, from: spinous_c7, to: spinous_t7, share: 0.48}
  below_t4: {kind: between, from: spinous_c7, to: spinous_t7, share: 0.62}
  GV11: {kind: between, from: spinous_c7, to: spinous_t7, share: 0.77}
  GV9: {kind: between, from: spinous_t7, to: spinous_l4, share: 0.04}
  GV8: {kind: between, from: spinous_t7, to: spinous_l4, share: 0.24}
  below_t10: {kind: between, from: spinous_t7, to: spinous_l4, share: 0.34}
  GV6: {kind: between, from: spinous_t7, to: spinous_l4, share: 0.44}
  below_t12: {kind: between, from: spinous_t7, to: spinous_l4, share: 0.55}
  below_l1: {kind: between, from: spinous_t7, to: spinous_l4, share: 0.69}
  GV4: {kind: between, from: spinous_t7, to: spinous_l4, share: 0.81}
  GV3: {kind: between, from: spinous_t7, to: spinous_l4, share: 1.06}
  spinous_t2: {kind: between, from: GV13, to: below_t2, share: 0.5}

  BL11_L: {kind: cun, from: GV13, cun: 1.5, along: &left [scapula_inner_R, scapula_inner_L],
           span: &across medial border of left scapula to medial border of right scapula}
  BL12_L: {kind: cun, from: below_t2, cun: 1.5, along: *left, span: *across}
  BL13_L: {kind: cun, from: GV12, cun: 1.5, along: *left, span: *across}
  BL14_L: {kind: cun, from: below_t4, cun: 1.5, along: *left, span: *across}
  BL15_L: {kind: cun, from: GV11, cun: 1.5, along: *left, span: *across}
  BL17_L: {kind: cun, from: GV9, cun: 1.5, along: *left, span: *across}
  BL18_L: {kind: cun, from: GV8, cun: 1.5, along: *left, span: *across}
  BL19_L: {kind: cun, from: below_t10, cun: 1.5, along: *left, span: *across}
  BL20_L: {kind: cun, from: GV6, cun: 1.5, along: *left, span: *across}
  BL21_L: {kind: cun, from: below_t12, cun: 1.5, along: *left, span: *across}
  BL22_L: {kind: cun, from: below_l1, cun: 1.5, along: *left, span: *across}
  BL23_L: {kind: cun, from: GV4, cun: 1.5, along: *left, span: *across}
  BL25_L: {kind: cun, from: GV3, cun: 1.5, along: *left, span: *across}
  BL43_L: {kind: cun, from: below_t4, cun: 3, along: *left, span: *across}
  BL52_L: {kind: cun, from: GV4, cun: 3, along: *left, span: *across}
  SI14_L: {kind: cun, from: GV13, cun: 3, along: *left, span: *across}
  SI15_L: {kind: cun, from: GV14, cun: 2, along: *left, span: *across}
  scapula_tip_L: {kind: cun, from: GV9, cun: 3.8, along: *left, span: *across}
  scapula_spine_L: {kind: between, from: scapula_inner_L, to: acromion_L, share: 0.5}
  above_armpit_L: {kind: offset, from: armpit_L, along: [spinous_t7, spinous_c7], distance: 0.5}
  spine_over_armpit_L:
    {kind: crossing, first: [armpit_L, above_armpit_L], second: [scapula_inner_L, acromion_L]}
  SI10_L: {kind: between, from: spine_over_armpit_L, to: armpit_L, share: 0.12}
  SI9_L: {kind: between, from: armpit_L, to: SI10_L, share: 0.25}
  SI11_L: {kind: between, from: scapula_spine_L, to: scapula_tip_L, share: 0.333}
  SI12_L: {kind: offset, from: scapula_spine_L, along: [spinous_t7, spinous_c7], distance: 0.06}
  SI13_L: {kind: between, from: SI10_L, to: spinous_t2, share: 0.5}

  BL11_R: {kind: cun, from: GV13, cun: 1.5, along: &right [scapula_inner_L, scapula_inner_R], span: *across}
  BL12_R: {kind: cun, from: below_t2, cun: 1.5, along: *right, span: *across}
  BL13_R: {kind: cun, from: GV12, cun: 1.5, along: *right, span: *across}
  BL14_R: {kind: cun, from: below_t4, cun: 1.5, along: *right, span: *across}
  BL15_R: {kind: cun, from: GV11, cun: 1.5, along: *right, span: *across}
  BL17_R: {kind: cun, from: GV9, cun: 1.5, along: *right, span: *across}
  BL18_R: {kind: cun, from: GV8, cun: 1.5, along: *right, span: *across}
  BL19_R: {kind: cun, from: below_t10, cun: 1.5, along: *right, span: *across}
  BL20_R: {kind: cun, from: GV6, cun: 1.5, along: *right, span: *across}
  BL21_R: {kind: cun, from: below_t12, cun: 1.5, along: *right, span: *across}
  BL22_R: {kind: cun, from: below_l1, cun: 1.5, along: *right, span: *across}
  BL23_R: {kind: cun, from: GV4, cun: 1.5, along: *right, span: *across}
  BL25_R: {kind: cun, from: GV3, cun: 1.5, along: *right, span: *across}
  BL43_R: {kind: cun, from: below_t4, cun: 3, along: *right, span: *across}
  BL52_R: {kind: cun, from: GV4, cun: 3, along: *right, span: *across}
  SI14_R: {kind: cun, from: GV13, cun: 3, along: *right, span: *across}
  SI15_R: {kind: cun, from: GV14, cun: 2, along: *right, span: *across}
  scapula_tip_R: {kind: cun, from: GV9, cun: 3.8, along: *right, span: *across}
  scapula_spine_R: {kind: between, from: scapula_inner_R, to: acromion_R, share: 0.5}
  above_armpit_R: {kind: offset, from: armpit_R, along: [spinous_t7, spinous_c7], distance: 0.5}
  spine_over_armpit_R:
    {kind: crossing, first: [armpit_R, above_armpit_R], second: [scapula_inner_R, acromion_R]}
  SI10_R: {kind: between, from: spine_over_armpit_R, to: armpit_R, share: 0.12}
  SI9_R: {kind: between, from: armpit_R, to: SI10_R, share: 0.25}
  SI11_R: {kind: between, from: scapula_spine_R, to: scapula_tip_R, share: 0.333}
  SI12_R: {kind: offset, from: scapula_spine_R, along: [spinous_t7, spinous_c7], distance: 0.06}
  SI13_R: {kind: between, from: SI10_R, to: spinous_t2, share: 0.5}
