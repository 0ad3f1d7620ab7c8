# Face landmarks in the iBUG order, which starts on the subject's right.
name: face68
picture: face
normalise: [eye_outer_R, eye_outer_L]
points:
  - {name: jaw_1_R, landmark: true, reference: [0.165, 0.463]}
  - {name: jaw_2_R, landmark: true, reference: [0.170, 0.537]}
  - {name: jaw_3_R, landmark: true, reference: [0.182, 0.613]}
  - {name: jaw_4_R, landmark: true, reference: [0.203, 0.685]}
  - {name: jaw_5_R, landmark: true, reference: [0.235, 0.754]}
  - {name: jaw_6_R, landmark: true, reference: [0.287, 0.810]}
  - {name: jaw_7_R, landmark: true, reference: [0.350, 0.854]}
  - {name: jaw_8_R, landmark: true, reference: [0.420, 0.885]}
  - {name: chin, landmark: true, reference: [0.500, 0.896]}
  - {name: jaw_8_L, landmark: true, reference: [0.580, 0.885]}
  - {name: jaw_7_L, landmark: true, reference: [0.650, 0.854]}
  - {name: jaw_6_L, landmark: true, reference: [0.713, 0.810]}
  - {name: jaw_5_L, landmark: true, reference: [0.765, 0.754]}
  - {name: jaw_4_L, landmark: true, reference: [0.797, 0.685]}
  - {name: jaw_3_L, landmark: true, reference: [0.818, 0.613]}
  - {name: jaw_2_L, landmark: true, reference: [0.830, 0.537]}
  - {name: jaw_1_L, landmark: true, reference: [0.835, 0.463]}
  - {name: brow_1_R, landmark: true, reference: [0.242, 0.408]}
  - {name: brow_2_R, landmark: true, reference: [0.285, 0.388]}
  - {name: brow_3_R, landmark: true, reference: [0.333, 0.383]}
  - {name: brow_4_R, landmark: true, reference: [0.383, 0.388]}
  - {name: brow_5_R, landmark: true, reference: [0.430, 0.398]}
  - {name: brow_5_L, landmark: true, reference: [0.570, 0.398]}
  - {name: brow_4_L, landmark: true, reference: [0.618, 0.388]}
  - {name: brow_3_L, landmark: true, reference: [0.667, 0.383]}
  - {name: brow_2_L, landmark: true, reference: [0.715, 0.388]}
  - {name: brow_1_L, landmark: true, reference: [0.757, 0.408]}
  - {name: nose_bridge_1, landmark: true, reference: [0.500, 0.463]}
  - {name: nose_bridge_2, landmark: true, reference: [0.500, 0.512]}
  - {name: nose_bridge_3, landmark: true, reference: [0.500, 0.562]}
  - {name: nose_tip, landmark: true, reference: [0.500, 0.610]}
  - {name: nostril_1_R, landmark: true, reference: [0.438, 0.648]}
  - {name: nostril_2_R, landmark: true, reference: [0.468, 0.650]}
  - {name: nose_base, landmark: true, reference: [0.500, 0.656]}
  - {name: nostril_2_L, landmark: true, reference: [0.532, 0.650]}
  - {name: nostril_1_L, landmark: true, reference: [0.562, 0.648]}
  - {name: eye_outer_R, landmark: true, reference: [0.275, 0.471]}
  - {name: upper_lid_1_R, landmark: true, reference: [0.320, 0.448]}
  - {name: upper_lid_2_R, landmark: true, reference: [0.375, 0.450]}
  - {name: eye_inner_R, landmark: true, reference: [0.415, 0.475]}
  - {name: lower_lid_2_R, landmark: true, reference: [0.372, 0.490]}
  - {name: lower_lid_1_R, landmark: true, reference: [0.320, 0.490]}
  - {name: eye_inner_L, landmark: true, reference: [0.585, 0.475]}
  - {name: upper_lid_2_L, landmark: true, reference: [0.625, 0.450]}
  - {name: upper_lid_1_L, landmark: true, reference: [0.680, 0.448]}
  - {name: eye_outer_L, landmark: true, reference: [0.725, 0.471]}
  - {name: lower_lid_1_L, landmark: true, reference: [0.680, 0.490]}
  - {name: lower_lid_2_L, landmark: true, reference: [0.627, 0.490]}
  - {name: mouth_corner_R, landmark: true, reference: [0.388, 0.740]}
  - {name: upper_lip_1_R, landmark: true, reference: [0.432, 0.721]}
  - {name: upper_lip_2_R, landmark: true, reference: [0.475, 0.710]}
  - {name: upper_lip, landmark: true, reference: [0.500, 0.715]}
  - {name: upper_lip_2_L, landmark: true, reference: [0.525, 0.710]}
  - {name: upper_lip_1_L, landmark: true, reference: [0.568, 0.721]}
  - {name: mouth_corner_L, landmark: true, reference: [0.613, 0.740]}
  - {name: lower_lip_1_L, landmark: true, reference: [0.573, 0.765]}
  - {name: lower_lip_2_L, landmark: true, reference: [0.535, 0.775]}
  - {name: lower_lip, landmark: true, reference: [0.500, 0.777]}
  - {name: lower_lip_2_R, landmark: true, reference: [0.465, 0.775]}
  - {name: lower_lip_1_R, landmark: true, reference: [0.427, 0.765]}
  - {name: inner_mouth_corner_R, landmark: true, reference: [0.410, 0.740]}
  - {name: inner_upper_lip_R, landmark: true, reference: [0.468, 0.733]}
  - {name: inner_upper_lip, landmark: true, reference: [0.500, 0.735]}
  - {name: inner_upper_lip_L, landmark: true, reference: [0.532, 0.733]}
  - {name: inner_mouth_corner_L, landmark: true, reference: [0.590, 0.740]}
  - {name: inner_lower_lip_L, landmark: true, reference: [0.532, 0.748]}
  - {name: inner_lower_lip, landmark: true, reference: [0.500, 0.750]}
  - {name: inner_lower_lip_R, landmark: true, reference: [0.468, 0.748]}
lines:
  - [jaw_1_R, jaw_2_R, jaw_3_R, jaw_4_R, jaw_5_R, jaw_6_R, jaw_7_R, jaw_8_R, chin, jaw_8_L, jaw_7_L, jaw_6_L,
     jaw_5_L, jaw_4_L, jaw_3_L, jaw_2_L, jaw_1_L]
  - [brow_1_R, brow_2_R, brow_3_R, brow_4_R, brow_5_R]
  - [brow_5_L, brow_4_L, brow_3_L, brow_2_L, brow_1_L]
  - [nose_bridge_1, nose_bridge_2, nose_bridge_3, nose_tip]
  - [nostril_1_R, nostril_2_R, nose_base, nostril_2_L, nostril_1_L]
  - [eye_outer_R, upper_lid_1_R, upper_lid_2_R, eye_inner_R, lower_lid_2_R, lower_lid_1_R, eye_outer_R]
  - [eye_inner_L, upper_lid_2_L, upper_lid_1_L, eye_outer_L, lower_lid_1_L, lower_lid_2_L, eye_inner_L]
  - [mouth_corner_R, upper_lip_1_R, upper_lip_2_R, upper_lip, upper_lip_2_L, upper_lip_1_L, mouth_corner_L,
     lower_lip_1_L, lower_lip_2_L, lower_lip, lower_lip_2_R, lower_lip_1_R, mouth_corner_R]
  - [inner_mouth_corner_R, inner_upper_lip_R, inner_upper_lip, inner_upper_lip_L, inner_mouth_corner_L,
     inner_lower_lip_L, inner_lower_lip, inner_lower_lip_R, inner_mouth_corner_R]
