# Model-written from the points' standard definitions; not reviewed by a practitioner.
#
# Where the detector's landmarks lie: each finger's on the middle of its joints, a tip under the nail,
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

  # A nail's root lies about halfway from the end joint to the tip's landmark.
  thumb_nail: {kind: between, from: thumb_ip, to: thumb_tip, share: 0.55}
  index_nail: {kind: between, from: index_finger_dip, to: index_finger_tip, share: 0.55}
  ring_nail: {kind: between, from: ring_finger_dip, to: ring_finger_tip, share: 0.55}
  little_nail: {kind: between, from: pinky_dip, to: pinky_tip, share: 0.55}

  LI4: {kind: offset, from: index_metacarpal_middle, along: [pinky_mcp, index_finger_mcp], distance: 0.13,
        postures: [back, radial]}
  TE3: {kind: between, from: ring_little_knuckles, to: ring_little_base_line, share: 0.2, postures: [back]}
