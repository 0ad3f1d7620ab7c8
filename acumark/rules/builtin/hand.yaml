# Model-written from the points' standard definitions; not reviewed by a practitioner.
#
# Where the detector's landmarks lie: each finger's on the middle of its joints,
# `thumb_cmc` on the base of the first metacarpal, and `wrist` in the middle of the wrist crease.
# Widths are shares of the span of the knuckles, about 60 mm in an adult, so they narrow as the hand turns.
rules:
  # The wrist is about as wide as that span.
  wrist_radial: {kind: offset, from: wrist, along: [pinky_mcp, index_finger_mcp], distance: 0.45}
  wrist_ulnar: {kind: offset, from: wrist, along: [index_finger_mcp, pinky_mcp], distance: 0.45}
  index_mcp: {kind: landmark, at: index_finger_mcp}
  little_mcp: {kind: landmark, at: pinky_mcp}

  # The metacarpals fan out from the far row of carpal bones.
  index_base_line: {kind: between, from: wrist, to: wrist_radial, share: 0.4}
  index_metacarpal_base: {kind: between, from: index_base_line, to: index_finger_mcp, share: 0.3}
  index_metacarpal_middle: {kind: between, from: index_metacarpal_base, to: index_finger_mcp, share: 0.45}
  index_neck: {kind: between, from: index_finger_mcp, to: index_metacarpal_base, share: 0.22}
  index_phalanx_base: {kind: between, from: index_finger_mcp, to: index_finger_pip, share: 0.25}
  little_base_line: {kind: between, from: wrist, to: wrist_ulnar, share: 0.6}
  little_metacarpal_base: {kind: between, from: little_base_line, to: pinky_mcp, share: 0.3}
  little_neck: {kind: between, from: pinky_mcp, to: little_metacarpal_base, share: 0.22}
  little_phalanx_base: {kind: between, from: pinky_mcp, to: pinky_pip, share: 0.28}
  ring_little_knuckles: {kind: between, from: ring_finger_mcp, to: pinky_mcp, share: 0.5}
  ring_little_joints: {kind: between, from: ring_finger_pip, to: pinky_pip, share: 0.5}
  ring_little_base_line: {kind: between, from: wrist, to: wrist_ulnar, share: 0.4}
  index_middle_knuckles: {kind: between, from: index_finger_mcp, to: middle_finger_mcp, share: 0.5}
  thumb_metacarpal_middle: {kind: between, from: thumb_cmc, to: thumb_mcp, share: 0.5}

  # A tip's landmark lies under the middle of the nail, and the nail's root is a little behind it.
  thumb_nail: {kind: between, from: thumb_ip, to: thumb_tip, share: 0.68}
  index_nail: {kind: between, from: index_finger_dip, to: index_finger_tip, share: 0.62}
  ring_nail: {kind: between, from: ring_finger_dip, to: ring_finger_tip, share: 0.62}
  little_nail: {kind: between, from: pinky_dip, to: pinky_tip, share: 0.62}

  # Beside the nails: half a nail's width and 0.1 cun, square to the finger.
  LU11: {kind: offset, from: thumb_nail, along: [thumb_mcp, thumb_tip], angle: -90, towards: middle_finger_mcp,
         distance: 0.1, unit: &knuckles [index_finger_mcp, pinky_mcp], postures: [back, radial]}
  LI1: {kind: offset, from: index_nail, along: [index_finger_pip, index_finger_tip], angle: -90,
        towards: pinky_mcp, distance: 0.1, unit: *knuckles, postures: [back, radial]}
  TE1: {kind: offset, from: ring_nail, along: [ring_finger_pip, ring_finger_tip], angle: -90,
        towards: index_finger_mcp, distance: 0.1, unit: *knuckles, postures: [back, ulnar]}
  HT9: {kind: offset, from: little_nail, along: [pinky_pip, pinky_tip], angle: 90,
        towards: index_finger_mcp, distance: 0.08, unit: *knuckles, postures: [back]}
  SI1: {kind: offset, from: little_nail, along: [pinky_pip, pinky_tip], angle: -90,
        towards: index_finger_mcp, distance: 0.08, unit: *knuckles, postures: [back, ulnar]}

  # Along the thumb side of the index finger's bones.
  LI2: {kind: offset, from: index_phalanx_base, along: &thumbwards [pinky_mcp, index_finger_mcp], distance: 0.14,
        postures: [back, radial]}
  LI3: {kind: offset, from: index_neck, along: *thumbwards, distance: 0.15, postures: [back, radial]}
  LI4: {kind: offset, from: index_metacarpal_middle, along: *thumbwards, distance: 0.14, postures: [back, radial]}
  LI5: {kind: between, from: wrist, to: wrist_radial, share: 0.85, postures: [back, radial]}

  # Along the little finger's edge.
  SI2: {kind: offset, from: little_phalanx_base, along: *knuckles, distance: 0.11, postures: [back, ulnar]}
  SI3: {kind: offset, from: little_neck, along: *knuckles, distance: 0.13, postures: [back, ulnar]}
  SI4: {kind: between, from: SI5, to: SI3, share: 0.25, postures: [back, ulnar]}
  SI5: {kind: between, from: wrist, to: wrist_ulnar, share: 0.9, postures: [back, ulnar]}

  # The web's edge lies nearly halfway from the knuckles to the middle joints.
  TE2: {kind: between, from: ring_little_knuckles, to: ring_little_joints, share: 0.3, postures: [back]}
  TE3: {kind: between, from: ring_little_knuckles, to: ring_little_base_line, share: 0.2, postures: [back]}
  TE4: {kind: between, from: wrist, to: wrist_ulnar, share: 0.25, postures: [back]}

  HT7: {kind: between, from: wrist, to: wrist_ulnar, share: 0.55, postures: [palm]}
  PC7: {kind: landmark, at: wrist, postures: [palm]}
  LU9: {kind: between, from: wrist, to: wrist_radial, share: 0.7, postures: [palm, radial]}
  LU10: {kind: offset, from: thumb_metacarpal_middle, along: [thumb_cmc, thumb_mcp], angle: -90,
         towards: middle_finger_mcp, distance: 0.13, unit: *knuckles, postures: [palm, radial]}
  PC8: {kind: between, from: index_middle_knuckles, to: wrist, share: 0.3, postures: [palm]}
  HT8: {kind: between, from: ring_little_knuckles, to: ring_little_base_line, share: 0.24, postures: [palm]}
  PC9: {kind: between, from: middle_finger_dip, to: middle_finger_tip, share: 1.22}
