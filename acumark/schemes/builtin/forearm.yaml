name: forearm
points: [LI4, TE3, TE5, LI10, LI11]
normalise: [LI4, LI11]
