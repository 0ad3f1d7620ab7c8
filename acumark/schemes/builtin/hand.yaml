# One hand: its back, then its palm. The target carries the side.
name: hand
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
  - {name: HT7, reference: [0.664, 0.826]}
  - {name: PC7, reference: [0.713, 0.824]}
  - {name: LU9, reference: [0.770, 0.829]}
  - {name: LU10, reference: [0.836, 0.740]}
  - {name: PC8, reference: [0.748, 0.581]}
  - {name: HT8, reference: [0.650, 0.595]}
  - {name: PC9, reference: [0.727, 0.076]}
