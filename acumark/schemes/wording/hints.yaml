# Where to find each built-in acupoint. Model-written; not reviewed by a practitioner.
LU9:
  en: On the palm-side wrist crease at its thumb end, over the pulse of the radial artery.
  zh: 掌侧腕横纹的拇指一端，桡动脉搏动处。
LU10:
  en: Halfway along the thumb's metacarpal on its outer side, where palm skin meets back skin.
  zh: 第1掌骨中点的桡侧，掌面与手背皮肤交界线上。
LU11:
  en: On the thumb's outer (radial) side, 0.1 cun from the base corner of the nail.
  zh: 拇指桡侧，离指甲根角约0.1寸。
LI1:
  en: On the index finger's thumb side, 0.1 cun from the base corner of the nail.
  zh: 食指靠拇指一侧，离指甲根角约0.1寸。
LI2:
  en: In the dip just beyond the index knuckle on its thumb side, where palm skin meets back skin.
  zh: 食指掌指关节桡侧，关节前方（指尖方向）的凹陷，赤白肉际上。
LI3:
  en: In the dip just behind the index knuckle, on its thumb side.
  zh: 食指掌指关节桡侧，关节后方（手腕方向）的凹陷里。
LI4:
  en: On the back of the hand, halfway along the second metacarpal, on its thumb side.
  zh: 手背上，第2掌骨中点，靠拇指一侧。
LI5:
  en: At the thumb end of the back wrist crease, in the hollow between two tendons when the thumb is raised.
  zh: 腕背横纹的拇指一端，翘起拇指时两条肌腱之间的凹窝里。
LI10:
  en: On the line from LI5 to LI11, 2 cun below the elbow crease.
  zh: 阳溪到曲池的连线上，从肘横纹向下量2寸。
LI11:
  en: At the outer end of the elbow crease, midway between LU5 and the lateral epicondyle.
  zh: 屈肘时肘横纹的外端，尺泽到肱骨外上髁连线的中点。
LI19:
  en: On the upper lip, straight below the outer edge of the nostril and level with GV26.
  zh: 上唇部，鼻孔外缘正下方，与水沟同高。
LI20:
  en: In the smile line, level with the middle of the nostril wing's outer edge.
  zh: 鼻唇沟里，与鼻翼外缘的中点同高。
ST1:
  en: Straight below the pupil, between the eyeball and the lower rim of the socket.
  zh: 平视时瞳孔正下方，眼球和眼眶下缘之间。
ST2:
  en: Straight below the pupil, in the small dip of the infraorbital foramen.
  zh: 平视时瞳孔正下方，眶下孔的小凹陷里。
ST3:
  en: Straight below the pupil, level with the lower edge of the nostril wing.
  zh: 平视时瞳孔正下方，与鼻翼下缘同高。
ST4:
  en: 0.4 cun out from the corner of the mouth, in the smile line or its continuation.
  zh: 口角向外约0.4寸，鼻唇沟或其延长线上。
ST6:
  en: One finger's breadth forward and up from the angle of the jaw, where the muscle bulges on clenching.
  zh: 下颌角向前上约一横指，咬牙时肌肉鼓起的地方。
ST7:
  en: In front of the ear, in the dip under the middle of the cheekbone's arch, with the mouth closed.
  zh: 耳前，闭口时颧弓下缘中间的凹陷里。
ST8:
  en: 0.5 cun above the corner of the front hairline, 4.5 cun from the midline.
  zh: 从额角发际向上量0.5寸，离头部正中线4.5寸。
HT7:
  en: On the palm-side wrist crease, just to the thumb side of the tendon that runs to the pisiform bone.
  zh: 掌侧腕横纹的小指一端，紧靠尺侧腕屈肌腱的桡侧。
HT8:
  en: On the palm between the fourth and fifth metacarpals, where the little fingertip lands in a fist.
  zh: 手掌第4、5掌骨之间，握拳时小指尖落下的地方。
HT9:
  en: On the little finger's ring-finger side, 0.1 cun from the base corner of the nail.
  zh: 小指靠无名指一侧，离指甲根角约0.1寸。
SI1:
  en: On the little finger's outer (ulnar) side, 0.1 cun from the base corner of the nail.
  zh: 小指尺侧，离指甲根角约0.1寸。
SI2:
  en: On the edge of the hand, in the dip just beyond the little finger's knuckle.
  zh: 手的尺侧缘，小指掌指关节前方（指尖方向）的凹陷里。
SI3:
  en: On the edge of the hand just behind the little finger's knuckle, where the palm crease ends in a loose fist.
  zh: 手的尺侧缘，小指掌指关节后方，半握拳时掌横纹的尽头。
SI4:
  en: On the edge of the hand, in the dip between the base of the fifth metacarpal and the triquetral bone.
  zh: 手的尺侧缘，第5掌骨底和三角骨之间的凹陷里。
SI5:
  en: On the little-finger side of the wrist, in the dip between the ulnar styloid and the triquetral bone.
  zh: 手腕尺侧，尺骨茎突和三角骨之间的凹陷里。
SI9:
  en: With the arm at the side, 1 cun above the top of the rear armpit fold.
  zh: 手臂贴身下垂，从腋后纹头向上量1寸。
SI10:
  en: Straight above the rear armpit fold, in the dip under the spine of the scapula.
  zh: 从腋后纹头一直向上，到肩胛冈下方的凹陷里。
SI11:
  en: On the scapula, a third of the way from the middle of its spine down to its lower tip.
  zh: 从肩胛冈中点向肩胛下角，走到三分之一处的凹陷里。
SI12:
  en: Just above the middle of the scapula's spine, in the hollow there.
  zh: 肩胛冈中点的上方，冈上窝里。
SI13:
  en: Just above the inner end of the scapula's spine, midway between SI10 and the T2 spinous process.
  zh: 肩胛冈内端的上方，臑俞到第2胸椎棘突连线的中点。
SI14:
  en: 3 cun out from the midline, level with the lower edge of the T1 spinous process.
  zh: 与第1胸椎棘突下缘同高，离后正中线3寸。
SI15:
  en: 2 cun out from the midline, level with the lower edge of the C7 spinous process.
  zh: 与第7颈椎棘突下缘同高，离后正中线2寸。
SI18:
  en: Straight below the outer corner of the eye, in the dip under the cheekbone.
  zh: 外眼角正下方，颧骨下缘的凹陷里。
BL1:
  en: In the dip just above and inside the inner corner of the eye.
  zh: 内眼角稍向内上的凹陷里。
BL2:
  en: In the dip at the inner end of the eyebrow, above the inner corner of the eye.
  zh: 眉毛内端的凹陷里，内眼角的正上方。
BL11:
  en: 1.5 cun out from the midline, level with the lower edge of the T1 spinous process.
  zh: 与第1胸椎棘突下缘同高，离后正中线1.5寸。
BL12:
  en: 1.5 cun out from the midline, level with the lower edge of the T2 spinous process.
  zh: 与第2胸椎棘突下缘同高，离后正中线1.5寸。
BL13:
  en: 1.5 cun out from the midline, level with the lower edge of the T3 spinous process.
  zh: 与第3胸椎棘突下缘同高，离后正中线1.5寸。
BL14:
  en: 1.5 cun out from the midline, level with the lower edge of the T4 spinous process.
  zh: 与第4胸椎棘突下缘同高，离后正中线1.5寸。
BL15:
  en: 1.5 cun out from the midline, level with the lower edge of the T5 spinous process.
  zh: 与第5胸椎棘突下缘同高，离后正中线1.5寸。
BL17:
  en: 1.5 cun out from the midline, level with the lower edge of the T7 spinous process.
  zh: 与第7胸椎棘突下缘同高，离后正中线1.5寸。
BL18:
  en: 1.5 cun out from the midline, level with the lower edge of the T9 spinous process.
  zh: 与第9胸椎棘突下缘同高，离后正中线1.5寸。
BL19:
  en: 1.5 cun out from the midline, level with the lower edge of the T10 spinous process.
  zh: 与第10胸椎棘突下缘同高，离后正中线1.5寸。
BL20:
  en: 1.5 cun out from the midline, level with the lower edge of the T11 spinous process.
  zh: 与第11胸椎棘突下缘同高，离后正中线1.5寸。
BL21:
  en: 1.5 cun out from the midline, level with the lower edge of the T12 spinous process.
  zh: 与第12胸椎棘突下缘同高，离后正中线1.5寸。
BL22:
  en: 1.5 cun out from the midline, level with the lower edge of the L1 spinous process.
  zh: 与第1腰椎棘突下缘同高，离后正中线1.5寸。
BL23:
  en: 1.5 cun out from the midline, level with the lower edge of the L2 spinous process.
  zh: 与第2腰椎棘突下缘同高，离后正中线1.5寸。
BL25:
  en: 1.5 cun out from the midline, level with the lower edge of the L4 spinous process.
  zh: 与第4腰椎棘突下缘同高，离后正中线1.5寸。
BL43:
  en: 3 cun out from the midline, level with the lower edge of the T4 spinous process.
  zh: 与第4胸椎棘突下缘同高，离后正中线3寸。
BL52:
  en: 3 cun out from the midline, level with the lower edge of the L2 spinous process.
  zh: 与第2腰椎棘突下缘同高，离后正中线3寸。
PC7:
  en: In the middle of the palm-side wrist crease, between the two tendons that stand out in a fist.
  zh: 掌侧腕横纹的中间，握拳时显出的两条肌腱之间。
PC8:
  en: On the palm between the second and third metacarpals, where the middle fingertip lands in a fist.
  zh: 手掌第2、3掌骨之间，握拳时中指尖落下的地方。
PC9:
  en: At the centre of the very tip of the middle finger.
  zh: 中指指尖的正中。
TE1:
  en: On the ring finger's little-finger side, 0.1 cun from the base corner of the nail.
  zh: 无名指靠小指一侧，离指甲根角约0.1寸。
TE2:
  en: On the back of the hand, just behind the edge of the web between the ring and little fingers.
  zh: 手背上，无名指和小指之间，指蹼边缘稍后的凹陷里。
TE3:
  en: On the back of the hand between the fourth and fifth metacarpals, in the dip behind the knuckles.
  zh: 手背第4、5掌骨之间，掌指关节后方（手腕方向）的凹陷里。
TE4:
  en: On the back wrist crease, in the dip on the little-finger side of the finger extensor tendons.
  zh: 腕背横纹上，指伸肌腱靠小指一侧的凹陷里。
TE5:
  en: On the back of the forearm, 2 cun above the wrist crease, midway between radius and ulna.
  zh: 前臂背面，从腕背横纹向上量2寸，桡骨和尺骨的正中间。
TE23:
  en: In the dip at the outer end of the eyebrow.
  zh: 眉毛外端的凹陷里。
GB1:
  en: In the dip 0.5 cun out from the outer corner of the eye.
  zh: 从外眼角向外量0.5寸的凹陷里。
GB14:
  en: On the forehead, straight above the pupil and 1 cun above the eyebrow.
  zh: 前额上，平视时瞳孔正上方，高出眉毛1寸。
GV3:
  en: On the midline, just below the L4 spinous process, about level with the tops of the hip bones.
  zh: 背部正中，第4腰椎棘突下方的凹陷里，约与两侧髂嵴最高点同高。
GV4:
  en: On the midline, just below the L2 spinous process, about level with the lowest edge of the ribs.
  zh: 背部正中，第2腰椎棘突下方的凹陷里，约与肋弓最低处同高。
GV6:
  en: On the midline, just below the T11 spinous process.
  zh: 背部正中，第11胸椎棘突下方的凹陷里。
GV8:
  en: On the midline, just below the T9 spinous process.
  zh: 背部正中，第9胸椎棘突下方的凹陷里。
GV9:
  en: On the midline, just below the T7 spinous process, about level with the lower tips of the scapulae.
  zh: 背部正中，第7胸椎棘突下方的凹陷里，约与两侧肩胛下角同高。
GV11:
  en: On the midline, just below the T5 spinous process.
  zh: 背部正中，第5胸椎棘突下方的凹陷里。
GV12:
  en: On the midline, just below the T3 spinous process, about level with the inner ends of the scapular spines.
  zh: 背部正中，第3胸椎棘突下方的凹陷里，约与两侧肩胛冈内端同高。
GV13:
  en: On the midline, just below the T1 spinous process.
  zh: 背部正中，第1胸椎棘突下方的凹陷里。
GV14:
  en: On the midline, just below the C7 spinous process, the most prominent one when the head is bowed.
  zh: 背部正中，第7颈椎棘突下方的凹陷里，即低头时颈后最突出的骨头之下。
GV24:
  en: On the midline, 0.5 cun inside the front hairline.
  zh: 头部正中，从前发际向上量0.5寸。
GV25:
  en: At the centre of the tip of the nose.
  zh: 鼻尖的正中。
GV26:
  en: In the groove of the upper lip, a third of the way down from the nose (WHO's main location is halfway).
  zh: 人中沟里，从鼻底向下三分之一处（WHO 的首选定位在沟的中点）。
CV24:
  en: In the middle of the groove between the lower lip and the chin.
  zh: 下唇和下巴之间横沟的正中。
EX-HN3:
  en: On the midline, midway between the inner ends of the eyebrows.
  zh: 两侧眉毛内端连线的中点。
EX-HN4:
  en: In the eyebrow, straight above the pupil.
  zh: 眉毛当中，平视时瞳孔的正上方。
EX-HN5:
  en: In the temple's dip, a finger's breadth behind the midpoint of the eyebrow's end and the eye's outer corner.
  zh: 从眉梢和外眼角的中间向后约一横指，颞部的凹陷里。

# Landmarks that must be felt for, by name without side.
spinous_c7:
  en: The most prominent bump at the base of the neck when the head is bowed; it moves as the head turns.
  zh: 低头时颈根部最高的骨性隆起，随转头而活动。
spinous_t7:
  en: On the midline, about level with the lower tips of the scapulae when the arms hang down.
  zh: 后正中线上，两臂下垂时约平两肩胛骨下角。
spinous_l4:
  en: On the midline, about level with the tops of the hip bones.
  zh: 后正中线上，约平两髂嵴最高点。
scapula_inner:
  en: Where the scapula's spine meets its inner edge, with the arms hanging down.
  zh: 两臂下垂时，肩胛冈与肩胛骨内侧缘的交点。
acromion:
  en: Follow the scapula's spine outwards to the corner where it turns forwards.
  zh: 沿肩胛冈向外，至其转向前方的拐角处。
armpit:
  en: With the arm at the side, the upper end of the fold between arm and trunk.
  zh: 臂内收时，上臂与躯干之间皱襞的上端。
biceps_tendon:
  en: On the elbow crease, in the dip on the thumb side of the tendon that stands out when the elbow bends.
  zh: 肘横纹上，屈肘时隆起的肌腱桡侧凹陷中。
epicondyle:
  en: The bony bump on the outer side of the elbow.
  zh: 肘外侧的骨性隆起。
