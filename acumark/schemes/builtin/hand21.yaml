# Hand landmarks in the order of MediaPipe and COCO-WholeBody.
name: hand21
picture: hand21
normalise: [wrist, middle_finger_mcp]
points:
  - {name: wrist, landmark: true, reference: [0.421, 0.838]}
  - {name: thumb_cmc, landmark: true, reference: [0.571, 0.767]}
  - {name: thumb_mcp, landmark: true, reference: [0.729, 0.648]}
  - {name: thumb_ip, landmark: true, reference: [0.833, 0.539]}
  - {name: thumb_tip, landmark: true, reference: [0.911, 0.456]}
  - {name: index_finger_mcp, landmark: true, reference: [0.575, 0.495]}
  - {name: index_finger_pip, landmark: true, reference: [0.614, 0.302]}
  - {name: index_finger_dip, landmark: true, reference: [0.631, 0.217]}
  - {name: index_finger_tip, landmark: true, reference: [0.646, 0.145]}
  - {name: middle_finger_mcp, landmark: true, reference: [0.450, 0.476]}
  - {name: middle_finger_pip, landmark: true, reference: [0.452, 0.266]}
  - {name: middle_finger_dip, landmark: true, reference: [0.453, 0.173]}
  - {name: middle_finger_tip, landmark: true, reference: [0.453, 0.093]}
  - {name: ring_finger_mcp, landmark: true, reference: [0.332, 0.493]}
  - {name: ring_finger_pip, landmark: true, reference: [0.304, 0.298]}
  - {name: ring_finger_dip, landmark: true, reference: [0.292, 0.212]}
  - {name: ring_finger_tip, landmark: true, reference: [0.282, 0.140]}
  - {name: pinky_mcp, landmark: true, reference: [0.232, 0.536]}
  - {name: pinky_pip, landmark: true, reference: [0.163, 0.386]}
  - {name: pinky_dip, landmark: true, reference: [0.133, 0.320]}
  - {name: pinky_tip, landmark: true, reference: [0.109, 0.268]}
lines:
  - [wrist, thumb_cmc, thumb_mcp, thumb_ip, thumb_tip]
  - [wrist, index_finger_mcp, index_finger_pip, index_finger_dip, index_finger_tip]
  - [wrist, middle_finger_mcp, middle_finger_pip, middle_finger_dip, middle_finger_tip]
  - [wrist, ring_finger_mcp, ring_finger_pip, ring_finger_dip, ring_finger_tip]
  - [wrist, pinky_mcp, pinky_pip, pinky_dip, pinky_tip]
