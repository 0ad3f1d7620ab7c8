# Body landmarks with COCO's names, order and skeleton.
name: body17
picture: body
points:
  - {name: nose, landmark: true, reference: [0.500, 0.105]}
  - {name: left_eye, landmark: true, reference: [0.530, 0.083]}
  - {name: right_eye, landmark: true, reference: [0.470, 0.083]}
  - {name: left_ear, landmark: true, reference: [0.575, 0.093]}
  - {name: right_ear, landmark: true, reference: [0.425, 0.093]}
  - {name: left_shoulder, landmark: true, reference: [0.640, 0.223]}
  - {name: right_shoulder, landmark: true, reference: [0.360, 0.223]}
  - {name: left_elbow, landmark: true, reference: [0.710, 0.367]}
  - {name: right_elbow, landmark: true, reference: [0.290, 0.367]}
  - {name: left_wrist, landmark: true, reference: [0.787, 0.498]}
  - {name: right_wrist, landmark: true, reference: [0.212, 0.498]}
  - {name: left_hip, landmark: true, reference: [0.580, 0.493]}
  - {name: right_hip, landmark: true, reference: [0.420, 0.493]}
  - {name: left_knee, landmark: true, reference: [0.583, 0.703]}
  - {name: right_knee, landmark: true, reference: [0.417, 0.703]}
  - {name: left_ankle, landmark: true, reference: [0.575, 0.913]}
  - {name: right_ankle, landmark: true, reference: [0.425, 0.913]}
pairs:
  - [left_eye, right_eye]
  - [left_ear, right_ear]
  - [left_shoulder, right_shoulder]
  - [left_elbow, right_elbow]
  - [left_wrist, right_wrist]
  - [left_hip, right_hip]
  - [left_knee, right_knee]
  - [left_ankle, right_ankle]
lines:
  - [left_ankle, left_knee, left_hip, right_hip, right_knee, right_ankle]
  - [left_hip, left_shoulder, right_shoulder, right_hip]
  - [left_shoulder, left_elbow, left_wrist]
  - [right_shoulder, right_elbow, right_wrist]
  - [left_shoulder, left_ear, left_eye, nose, right_eye, right_ear, right_shoulder]
  - [left_eye, right_eye]
