# The palm of one hand: the last 7 points of `hand`.
name: hand-palm
picture: hand
points:
  - {name: HT7, reference: [0.664, 0.826]}
  - {name: PC7, reference: [0.713, 0.824]}
  - {name: LU9, reference: [0.770, 0.829]}
  - {name: LU10, reference: [0.836, 0.740]}
  - {name: PC8, reference: [0.748, 0.581]}
  - {name: HT8, reference: [0.650, 0.595]}
  - {name: PC9, reference: [0.727, 0.076]}
