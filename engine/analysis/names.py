"""The common names of Life's objects, by apgcode. The tests check each against a picture."""

import numpy as np

from lifescope.engine.analysis.cycles import Cycle
from lifescope.engine.analysis.rule_table import RuleTable, rule_table_of
from lifescope.engine.rules import LIFE

NAMES = {
    # Still lifes
    "xs4_252": "tub",
    "xs4_33": "block",
    "xs5_253": "boat",
    "xs6_25a4": "barge",
    "xs6_356": "ship",
    "xs6_39c": "aircraft carrier",
    "xs6_696": "beehive",
    "xs6_bd": "snake",
    "xs7_178c": "eater 1",
    "xs7_2596": "loaf",
    "xs7_25ac": "long boat",
    "xs7_3lo": "long snake",
    "xs8_178k8": "tub with tail",
    "xs8_25ak8": "long barge",
    "xs8_31248c": "long long snake",
    "xs8_312ko": "canoe",
    "xs8_32qk": "hook with tail",
    "xs8_35ac": "long ship",
    "xs8_3pm": "shillelagh",
    "xs8_6996": "pond",
    "xs8_69ic": "mango",
    "xs9_178kc": "cis-boat with tail",
    "xs9_178ko": "trans-boat with tail",
    "xs9_25ako": "long long boat",
    "xs9_312453": "long shillelagh",
    "xs9_31ego": "integral sign",
    "xs9_4aar": "hat",
    "xs9_g0g853z11": "long canoe",
    "xs10_178kk8": "beehive with tail",
    "xs10_32qr": "block on table",
    "xs10_3542ac": "long integral",
    "xs10_35ako": "long long ship",
    "xs10_4al96": "loaf siamese barge",
    "xs10_69ar": "loop",
    "xs10_drz32": "snake siamese snake",
    "xs10_g8ka52z01": "long long barge",
    "xs10_g8o652z01": "boat-tie",
    "xs10_xg853z321": "long long canoe",
    "xs11_g0s453z11": "elevener",
    "xs11_g8o652z11": "ship tie boat",
    "xs11_ggm952z1": "trans-loaf with tail",
    "xs12_4ai3s4zx1": "cis fuse with two tails",
    "xs12_4alla4": "honeycomb",
    "xs12_ck3123z11": "snake bridge snake",
    "xs12_g8o653z11": "ship-tie",
    "xs12_raar": "table on table",
    "xs13_2ege1e8": "sesquihat",
    "xs14_1no3tg": "sidewalk",
    "xs14_39e0e93": "bookends",
    "xs14_6970796": "cis-mirrored R-bee",
    "xs14_69bo8a6": "fourteener",
    "xs14_69bqic": "paperclip",
    "xs14_g88b96z123": "big S",
    "xs14_g88m952z121": "half-bakery",
    "xs14_j1u066z11": "block and dock",
    "xs15_354cgc453": "moose antlers",
    "xs16_69egmiczx1": "scorpion",
    "xs16_g88m996z1221": "bi-pond",
    "xs16_j1u0696z11": "beehive and dock",
    "xs17_2ege1ege2": "twinhat",
    "xs18_rhe0ehr": "dead spark coil",
    "xs19_4aar0rbzx121": "eater 2",
    "xs20_178kai3z311w32": "spiral",
    "xs20_g8861688gz01168611": "small lake",
    # Oscillators
    "xp2_7": "blinker",
    "xp2_2a54": "clock",
    "xp2_318c": "beacon",
    "xp2_7e": "toad",
    "xp2_31ago": "bipole",
    "xp2_g0k053z11": "tripole",
    "xp2_0g0k053z32": "quadpole",
    "xp2_wg0k053z642": "pentapole",
    "xp2_318c0f9": "cis-beacon on table",
    "xp2_g45h1sz03": "fox",
    "xp2_wbq23z32": "trans-beacon on table",
    "xp2_4k1u1k4zx1": "by flops",
    "xp2_31egge13": "test tube baby",
    "xp2_wo44871z6221": "eater plug",
    "xp2_j5g29jz11w11": "quad",
    "xp2_g8gid1e8z1226": "great on-off",
    "xp2_rhewehr": "spark coil",
    "xp2_0c813z255d1e8": "cis-beacon on anvil",
    "xp3_4hh186z07": "caterer",
    "xp3_695qc8zx33": "jam",
    "xp3_025qz32qq1": "candlefrobra",
    "xp3_04qi3s4z33w1": "trice tongs",
    "xp3_2522ewe2252": "short keys",
    "xp3_2524sws4252": "bent keys",
    "xp3_4s3ia4oggzw12e": "pulsar quadrant",
    "xp3_co9nas0san9oczgoldlo0oldlogz1047210127401": "pulsar",
    "xp4_37bkic": "mold",
    "xp4_ssj3744zw3": "mazing",
    "xp4_hv4a4vh": "monogram",
    "xp5_idiidiz01w1": "octagon II",
    "xp5_3pmwmp3zx11": "fumarole",
    "xp6_ccb7w66z066": "unix",
    "xp7_0g88b5oz1255kk3033zy011": "burloaferimeter",
    "xp8_g3jgz1ut": "blocker",
    "xp8_wgovnz234z33": "Coe's p8",
    "xp8_25du4szx327ba4": "Achim's p8",
    "xp8_gk2gb3z11": "figure eight",
    "xp8_2erore2z07x7": "smiley",
    "xp8_4b23021eaz57840c4d2": "Kok's galaxy",
    "xp14_j9d0d9j": "tumbler",
    "xp15_4r4z4r4": "pentadecathlon",
    "xp30_32aczw8kqrqk8zzzy033": "queen bee shuttle",
    "xp30_252y1252z04r4x4r4zz252y1252": "Eureka",
    "xp30_w33z8kqrqk8zzzw33": "queen bee shuttle",
    "xp46_033y133zzzckgsxsgkczz0ccy1cc": "twin bees shuttle",
    # Spaceships
    "xq4_153": "glider",
    "xq4_6frc": "LWSS",
    "xq4_27dee6": "MWSS",
    "xq4_27deee6": "HWSS",
    "xq7_3nw17862z6952": "loafer",
    "xq16_gcbgzvgg826frc": "Coe ship",
    "xq10_o5995ozes88sezw33": "copperhead",
    "xq5_88xgxtih8z11dmhmdw111": "30P5H2V0",
    "xq3_mhqkzarahh0heezdhb5": "dart",
    "xq4_3518ow8c4624zwgc2e0kt288zw33": "Canada goose",
    "xq7_7dfxg88gxfd7zw123u2222u321": "weekender",
    "xq3_3u0228mc53bgzof0882d6koq1": "turtle",
    "xq5_ug1hmgc865da808ad568cgmh1guz124w6yb6w421": "spider",
    "xq12_fh1i0i1hfzw8sms8zxfjf": "Schick engine",
    # Linear growth
    "yl30_1_5_74055a5f5e513fd2e62fb8d6117d3f03": "Gosper glider gun",
    "yl144_1_16_afb5f3db909e60548f086e22ee3353ac": "block-laying switch engine",
    "yl384_1_59_7aeb1999980c43b4945fb7fcdb023326": "glider-producing switch engine",
}


def name_of(code: str) -> str | None:
    """Return the common name of an object in Life, or None if it has none."""
    return NAMES.get(code)


def name_in(rule_table: RuleTable, code: str, cycle: Cycle | None = None) -> str | None:
    """Return an object's name in Life, provided that it evolves in the same way under `rule_table`.

    The check needs `cycle`, the object's phases. If `cycle` is None, a name is returned only if the
    rule is Life itself.
    """
    life = rule_table_of(LIFE)
    if code not in NAMES or rule_table.is_hexagonal:
        return None
    is_alike = np.array_equal(rule_table.outcomes, life.outcomes) or (cycle and cycle.runs_in(life))
    return name_of(code) if is_alike else None
