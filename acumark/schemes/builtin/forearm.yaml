# The back of one hand and forearm, from the knuckles to the elbow.
name: forearm
picture: forearm
normalise: [LI4, LI11]
points:
  - {name: LI4, reference: [0.716, 0.327]}
  - {name: TE3, reference: [0.771, 0.435]}
  - {name: TE5, reference: [0.588, 0.514]}
  - {name: LI10, reference: [0.306, 0.660]}
  - {name: LI11, reference: [0.239, 0.713]}
