# The back of one hand and forearm, from the knuckles to the elbow. The acupoints follow from the landmarks.
name: forearm
picture: forearm
normalise: [LI4, LI11]
points:
  - {name: middle_finger_mcp, landmark: true, reference: [0.797, 0.336]}
  - {name: wrist_radial, landmark: true, reference: [0.638, 0.391]}
  - {name: wrist_ulnar, landmark: true, reference: [0.673, 0.515]}
  - {name: biceps_tendon, landmark: true, reference: [0.250, 0.659]}
  - {name: epicondyle, landmark: true, reference: [0.228, 0.767]}
  - {name: LI4, reference: [0.716, 0.327]}
  - {name: TE3, reference: [0.771, 0.435]}
  - {name: TE5, reference: [0.588, 0.514]}
  - {name: LI10, reference: [0.306, 0.660]}
  - {name: LI11, reference: [0.239, 0.713]}
rules:
  wrist_middle: {kind: between, from: wrist_radial, to: wrist_ulnar, share: 0.5}
  metacarpal_middle: {kind: between, from: wrist_middle, to: middle_finger_mcp, share: 0.55}
  metacarpal_neck: {kind: between, from: wrist_middle, to: middle_finger_mcp, share: 0.7}
  LI4: {kind: offset, from: metacarpal_middle, along: [wrist_ulnar, wrist_radial], distance: 0.5}
  TE3: {kind: offset, from: metacarpal_neck, along: [wrist_radial, wrist_ulnar], distance: 0.5}
  TE5: {kind: cun, from: wrist_middle, along: [wrist_middle, epicondyle], span: cubital crease to wrist crease, cun: 2}
  LI10: {kind: cun, from: LI11, along: [LI11, wrist_radial], span: cubital crease to wrist crease, cun: 2}
  LI11: {kind: between, from: biceps_tendon, to: epicondyle, share: 0.5}
