# Labels of the built-in landmarks, by name without side or running number.
wrist: {en: Wrist, zh: 手腕}
wrist_radial: {en: "Wrist crease, thumb-side end", zh: 腕横纹桡侧端}
wrist_ulnar: {en: "Wrist crease, little-finger end", zh: 腕横纹尺侧端}
index_mcp: {en: "Index finger, knuckle", zh: 食指掌指关节}
little_mcp: {en: "Little finger, knuckle", zh: 小指掌指关节}
thumb_cmc: {en: "Thumb, at the wrist", zh: 拇指腕掌关节}
thumb_mcp: {en: "Thumb, base joint", zh: 拇指掌指关节}
thumb_ip: {en: "Thumb, end joint", zh: 拇指指间关节}
thumb_tip: {en: "Thumb, tip", zh: 拇指尖}
index_finger_mcp: {en: "Index finger, knuckle", zh: 食指掌指关节}
index_finger_pip: {en: "Index finger, middle joint", zh: 食指近侧指间关节}
index_finger_dip: {en: "Index finger, end joint", zh: 食指远侧指间关节}
index_finger_tip: {en: "Index finger, tip", zh: 食指尖}
middle_finger_mcp: {en: "Middle finger, knuckle", zh: 中指掌指关节}
middle_finger_pip: {en: "Middle finger, middle joint", zh: 中指近侧指间关节}
middle_finger_dip: {en: "Middle finger, end joint", zh: 中指远侧指间关节}
middle_finger_tip: {en: "Middle finger, tip", zh: 中指尖}
ring_finger_mcp: {en: "Ring finger, knuckle", zh: 无名指掌指关节}
ring_finger_pip: {en: "Ring finger, middle joint", zh: 无名指近侧指间关节}
ring_finger_dip: {en: "Ring finger, end joint", zh: 无名指远侧指间关节}
ring_finger_tip: {en: "Ring finger, tip", zh: 无名指尖}
pinky_mcp: {en: "Little finger, knuckle", zh: 小指掌指关节}
pinky_pip: {en: "Little finger, middle joint", zh: 小指近侧指间关节}
pinky_dip: {en: "Little finger, end joint", zh: 小指远侧指间关节}
pinky_tip: {en: "Little finger, tip", zh: 小指尖}
biceps_tendon: {en: "Elbow crease, outer edge of the biceps tendon", zh: 肘横纹上肱二头肌腱桡侧缘}
epicondyle: {en: Lateral epicondyle of the humerus, zh: 肱骨外上髁}

spinous_c7: {en: C7 spinous process, zh: 第7颈椎棘突}
spinous_t7: {en: T7 spinous process, zh: 第7胸椎棘突}
spinous_l4: {en: L4 spinous process, zh: 第4腰椎棘突}
scapula_inner: {en: "Scapula, inner end of its spine", zh: 肩胛冈内侧端}
acromion: {en: Rear corner of the acromion, zh: 肩峰角}
armpit: {en: Top of the rear armpit fold, zh: 腋后纹头}

jaw: {en: Jaw line, zh: 下颌轮廓}
chin: {en: Chin, zh: 下巴尖}
brow: {en: Eyebrow, zh: 眉}
nose_bridge: {en: Bridge of the nose, zh: 鼻梁}
nose_tip: {en: Tip of the nose, zh: 鼻尖}
nostril: {en: Lower edge of the nostril, zh: 鼻孔下缘}
nose_base: {en: Base of the nose, zh: 鼻底中点}
eye_outer: {en: Outer corner of the eye, zh: 外眼角}
eye_inner: {en: Inner corner of the eye, zh: 内眼角}
upper_lid: {en: Upper eyelid, zh: 上睑缘}
lower_lid: {en: Lower eyelid, zh: 下睑缘}
mouth_corner: {en: Corner of the mouth, zh: 口角}
upper_lip: {en: "Upper lip, outer edge", zh: 上唇外缘}
lower_lip: {en: "Lower lip, outer edge", zh: 下唇外缘}
inner_mouth_corner: {en: Inner corner of the mouth, zh: 口角内侧}
inner_upper_lip: {en: "Upper lip, inner edge", zh: 上唇内缘}
inner_lower_lip: {en: "Lower lip, inner edge", zh: 下唇内缘}

nose: {en: Nose, zh: 鼻}
eye: {en: Eye, zh: 眼}
ear: {en: Ear, zh: 耳}
shoulder: {en: Shoulder, zh: 肩}
elbow: {en: Elbow, zh: 肘}
hip: {en: Hip, zh: 髋}
knee: {en: Knee, zh: 膝}
ankle: {en: Ankle, zh: 踝}
