# Zones on the front of one ear, under their usual codes. Which ear it is goes in the target's side.
# A model wrote this from general knowledge of the Chinese ear chart. It was not checked against the
# standard's text, and no practitioner has reviewed it.
name: ear
regions:
  - name: TF2_internal_genitals
    hint: {en: "Triangular fossa: the lower part of its front third.", zh: 内生殖器：三角窝前 1/3 的下部。}
  - name: TF4_shenmen
    hint: {en: "Triangular fossa: the upper part of its rear third.", zh: 神门：三角窝后 1/3 的上部。}
  - name: CO1_mouth
    hint: {en: "Below the front third of the helix crus.", zh: 口：耳轮脚下方前 1/3 处。}
  - name: CO2_oesophagus
    hint: {en: "Below the middle third of the helix crus.", zh: 食道：耳轮脚下方中 1/3 处。}
  - name: CO3_cardia
    hint: {en: "Below the rear third of the helix crus.", zh: 贲门：耳轮脚下方后 1/3 处。}
  - name: CO4_stomach
    hint: {en: "Where the helix crus fades into the concha.", zh: 胃：耳轮脚消失处。}
  - name: CO6_small_intestine
    hint: {en: "Above the middle third of the helix crus.", zh: 小肠：耳轮脚上方中 1/3 处。}
  - name: CO7_large_intestine
    hint: {en: "Above the front third of the helix crus.", zh: 大肠：耳轮脚上方前 1/3 处。}
  - name: CO9_bladder
    hint: {en: "Below the middle of the antihelix's lower crus.", zh: 膀胱：对耳轮下脚下方中部。}
  - name: CO10_kidney
    hint: {en: "Below the rear of the antihelix's lower crus.", zh: 肾：对耳轮下脚下方后部。}
  - name: CO12_liver
    hint: {en: "The lower rear part of the cymba conchae.", zh: 肝：耳甲艇的后下部。}
  - name: CO13_spleen
    hint: {en: "The upper rear part of the cavum conchae.", zh: 脾：耳甲腔的后上部。}
  - name: CO14_lung
    hint: {en: "In the cavum conchae, round the heart and trachea zones.", zh: 肺：耳甲腔内，心区和气管区的周围。}
  - name: CO15_heart
    hint: {en: "The hollow in the middle of the cavum conchae.", zh: 心：耳甲腔正中的凹陷处。}
  - name: CO16_trachea
    hint: {en: "Between the heart zone and the opening of the ear canal.", zh: 气管：心区与外耳门之间。}
  - name: CO18_endocrine
    hint: {en: "Inside the notch between tragus and antitragus.", zh: 内分泌：屏间切迹内。}
  - name: AT1_forehead
    hint: {en: "The front of the antitragus's outer face.", zh: 额：对耳屏外侧面的前部。}
  - name: AT2_temple
    hint: {en: "The middle of the antitragus's outer face.", zh: 颞：对耳屏外侧面的中部。}
  - name: AT3_occiput
    hint: {en: "The rear of the antitragus's outer face.", zh: 枕：对耳屏外侧面的后部。}
  - name: LO5_eye
    hint: {en: "The middle one of the lobe's nine parts.", zh: 眼：耳垂九等分的中央部。}
