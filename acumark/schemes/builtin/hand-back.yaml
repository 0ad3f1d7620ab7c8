# The back of one hand: the first 16 points of `hand`.
name: hand-back
picture: hand
points:
  - {name: LU11, reference: [0.046, 0.513]}
  - {name: LI5, reference: [0.223, 0.826]}
  - {name: LI4, reference: [0.207, 0.629]}
  - {name: LI3, reference: [0.188, 0.538]}
  - {name: LI2, reference: [0.180, 0.448]}
  - {name: LI1, reference: [0.163, 0.188]}
  - {name: TE1, reference: [0.374, 0.180]}
  - {name: HT9, reference: [0.423, 0.293]}
  - {name: SI1, reference: [0.453, 0.306]}
  - {name: SI2, reference: [0.416, 0.495]}
  - {name: TE2, reference: [0.366, 0.474]}
  - {name: TE3, reference: [0.354, 0.576]}
  - {name: SI3, reference: [0.407, 0.583]}
  - {name: SI4, reference: [0.377, 0.767]}
  - {name: SI5, reference: [0.362, 0.829]}
  - {name: TE4, reference: [0.307, 0.838]}
