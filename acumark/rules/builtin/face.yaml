# Model-written from the points' standard definitions; not reviewed by a practitioner.
#
# Written for the subject's right. The left follows by swapping `_R` for `_L` and the pairs under `mirror`.
# A point that is defined by a bone or a hollow stands on the mesh there, and so turns with the head.
rules:
  # The mesh ends below the hairline, about two thirds of the way up the forehead.
  EX-HN3: {kind: between, from: mesh_8, to: mesh_9, share: 0.6}
  hairline: {kind: between, from: EX-HN3, to: mesh_10, share: 1.55}
  GV24: {kind: cun, from: hairline, cun: 0.5, along: &up [EX-HN3, hairline],
         span: &forehead glabella to anterior hairline midpoint}
  GV25: {kind: between, from: mesh_4, to: mesh_1, share: 0.5}
  GV26: {kind: between, from: mesh_2, to: mesh_0, share: 0.333}
  CV24: {kind: between, from: mesh_18, to: mesh_200, share: 0.15}

  # The upright through the pupil of an eye that looks straight ahead.
  pupil_R: {kind: between, from: mesh_159, to: mesh_145, share: 0.5}
  below_pupil_R: {kind: offset, from: pupil_R, along: &down [mesh_10, mesh_152], distance: 0.35}
  brow_outer_R: {kind: between, from: mesh_105, to: mesh_52, share: 0.5}
  brow_inner_R: {kind: between, from: mesh_66, to: mesh_65, share: 0.5}
  EX-HN4_R: {kind: crossing, first: &upright [pupil_R, below_pupil_R], second: [brow_outer_R, brow_inner_R]}
  GB14_R: {kind: cun, from: EX-HN4_R, cun: 1, along: *up, span: *forehead}
  ST1_R: {kind: between, from: mesh_23, to: mesh_230, share: 0.6}
  ST2_R: {kind: crossing, first: *upright, second: [mesh_101, mesh_100]}
  ST3_R: {kind: crossing, first: *upright, second: [mesh_98, mesh_327]}

  BL1_R: {kind: between, from: mesh_243, to: mesh_189, share: 0.4}
  BL2_R: {kind: between, from: mesh_55, to: mesh_107, share: 0.35}
  LI20_R: {kind: between, from: mesh_129, to: mesh_205, share: 0.15}
  below_nostril_R: {kind: offset, from: mesh_235, along: *down, distance: 0.1}
  beside_philtrum_R: {kind: offset, from: GV26, along: [mesh_327, mesh_98], distance: 0.5}
  LI19_R: {kind: crossing, first: [mesh_235, below_nostril_R], second: [GV26, beside_philtrum_R]}
  ST4_R: {kind: landmark, at: mesh_57}

  # The side of the face, which a turn to the other side hides.
  forehead_corner_R: {kind: between, from: mesh_54, to: mesh_103, share: 0.4}
  hairline_corner_R: {kind: cun, from: forehead_corner_R, cun: 1, along: *up, span: *forehead}
  ST8_R: {kind: cun, from: hairline_corner_R, cun: 0.5, along: *up, span: *forehead, postures: &near [front, right]}
  GB1_R: {kind: cun, from: mesh_130, cun: 0.5, along: [hairline_corner_L, hairline_corner_R],
          span: left corner of anterior hairline to right corner of anterior hairline, postures: *near}
  TE23_R: {kind: between, from: mesh_70, to: mesh_124, share: 0.15, postures: *near}
  EX-HN5_R: {kind: between, from: mesh_139, to: mesh_34, share: 0.2, postures: *near}
  SI18_R: {kind: between, from: mesh_50, to: mesh_205, share: 0.5, postures: *near}
  ST7_R: {kind: weights, weights: {mesh_227: 0.3, mesh_137: 0.5, mesh_123: 0.2}, postures: *near}
  ST6_R: {kind: weights, weights: {mesh_138: 0.5, mesh_215: 0.25, mesh_192: 0.25}, postures: *near}

mirror: [
  [right, left],
  [mesh_23, mesh_253], [mesh_34, mesh_264], [mesh_50, mesh_280], [mesh_52, mesh_282],
  [mesh_54, mesh_284], [mesh_55, mesh_285], [mesh_57, mesh_287], [mesh_65, mesh_295],
  [mesh_66, mesh_296], [mesh_70, mesh_300], [mesh_98, mesh_327], [mesh_100, mesh_329],
  [mesh_101, mesh_330], [mesh_103, mesh_332], [mesh_105, mesh_334], [mesh_107, mesh_336],
  [mesh_123, mesh_352], [mesh_124, mesh_353], [mesh_129, mesh_358], [mesh_130, mesh_359],
  [mesh_137, mesh_366], [mesh_138, mesh_367], [mesh_139, mesh_368], [mesh_145, mesh_374],
  [mesh_159, mesh_386], [mesh_189, mesh_413], [mesh_192, mesh_416], [mesh_205, mesh_425],
  [mesh_215, mesh_435], [mesh_227, mesh_447], [mesh_230, mesh_450], [mesh_235, mesh_455],
  [mesh_243, mesh_463]
]
