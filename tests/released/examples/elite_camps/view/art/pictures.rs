//! The pixel art. A letter is a colour, and a dot is clear.

use super::Rgba;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Picture(pub &'static str);

/// Capitals are the darker shades.
pub fn ink(letter: u8) -> Option<Rgba> {
    let colour: u32 = match letter {
        b'w' => 0xffffff,
        b'm' => 0xc9d1dc,
        b'M' => 0x7d8799,
        b'k' => 0x1d1a26,
        b's' => 0xf2c29a,
        b'b' => 0x4f8fe8,
        b'B' => 0x2f559e,
        b'r' => 0xd9483f,
        b'R' => 0x8e2b33,
        b'g' => 0x8cc152,
        b'G' => 0x5a8f3c,
        b'y' => 0xffd45c,
        b'Y' => 0xe88f2a,
        b'n' => 0xa06a3c,
        b'N' => 0x623e28,
        b'p' => 0xe57ac4,
        b'P' => 0x7d4bb0,
        b't' => 0x2f6b4a,
        b'T' => 0x1e4a3a,
        b'c' => 0xe6d5ae,
        b'C' => 0xb39b72,
        _ => return None,
    };
    Some((colour << 8 | 0xff).to_be_bytes())
}

/// Those that are drawn as sprites. The rest are painted on the ground.
pub const ALL: [Picture; 15] = [
    HERO, COMPANION, GUARD, CHIEF, OGRE, PINATA, ELDER, MERCHANT, CHEST, OPEN_CHEST, FIRE, GEM,
    COIN, SACK, STAR,
];

pub const HERO: Picture = Picture(
    "....rrr......
     ...rmmmm...w.
     ..rmmwmmm..w.
     ...msssss..w.
     ...msksks..w.
     ...Mssss...w.
     .yyybbbbb.yyy
     .yBybbybbssN.
     .yBybyyyb....
     .yByBbybB....
     ..y.NNyNN....
     ....MM.MM....
     ....NN.NNN...",
);
pub const COMPANION: Picture = Picture(
    ".....P.....y.
     ....PPP...ywy
     ....PPPP...y.
     ..PPyyyPPP.n.
     ...Yssss...n.
     ...Ysksk...n.
     ...Yssss...n.
     ...PppppPssn.
     ..sPpyppP..n.
     ...PppppP..n.
     ...PppppP..n.
     ..PPPPPPPP.n.",
);
pub const GUARD: Picture = Picture(
    "...........m
     ...MMMM....m
     g.MmmmMM.g.n
     gggggggggg.n
     .Ggkggkgg..n
     ..gggggg...n
     ..Ggwgwg...n
     ..RrrrrRgggn
     .gRrrrrR...n
     ..NNyNNN...n
     ..GG..GG...n",
);
pub const CHIEF: Picture = Picture(
    ".c........c.....
     .cc.y..y.cc..mm.
     ..ccyyyycc..mmmm
     ...yyrryy...mnmm
     .ggggggggggg.nmm
     ..Ggrggrgg...nm.
     ...ggggggg...n..
     ...GwggwgG...n..
     .RRmmrrrmmR..n..
     RRRMrrrrrMgggn..
     RRgRrryrrR...n..
     RR.RrrrrrR...n..
     RR.NNNyNNN......
     R..GGG.GGG......
     ...NNN.NNN......",
);
pub const OGRE: Picture = Picture(
    ".......y.yy.y......nn.
     .......yyyyyy.....nnnm
     ......CCCCCCCC...mnnnn
     .....CCkkCCkkCC...nnnN
     .....CCCrCCrCCC...nnnm
     ......CCCccCCC...mnnN.
     ......CwCCCCwC....nnN.
     ...MMMCwkkkkwCMMM..nN.
     ..MmmMCCCCCCCCMmmM.nN.
     .CCMMCCccccccCCMMCCnN.
     .CCC.CccccccccC.CCCCC.
     .CCC.CccccccccC..CCCC.
     .CCC.CccccCcccC....N..
     .ccc.CCccccccCC.......
     .....NNNNyyNNNN.......
     .....RRRRRRRRRR.......
     .....RCCR..RCCR.......
     ......CCC..CCC........
     .....CCCC..CCCC.......",
);
pub const PINATA: Picture = Picture(
    "........p.p..
     ........pppp.
     ........ykyyy
     ........yyyyy
     b.......bbb..
     .bpppppppppp.
     .byyyyyyyyyy.
     ..bbbbbbbbbb.
     ..gggggggggg.
     ..pp......pp.
     ..yy......yy.",
);
pub const ELDER: Picture = Picture(
    "...mmmm...y
     ..mmmmmm..n
     ..msksks..n
     ...sssss..n
     ..PwwwwwP.n
     .PPPwwwPPsn
     .PPPPwPPP.n
     .sPPPPPPP.n
     ..PPPPPPP.n
     ..PPPPPPP.n
     ..NN...NN.n",
);

pub const MERCHANT: Picture = Picture(
    "..rrrwwwrrrwwwrrrwwwrrr..
     .rrrwwwwrrrwwwrrrwwwwrrr.
     rrrrwwwrrrrwwwrrrrwwwrrrr
     RRRRmmmRRRRmmmRRRRmmmRRRR
     .RR..m..RR..m..RR..m..RR.
     .n.....................n.
     .n........ttttt........n.
     .n.......ttttttt.......n.
     .n........sksks........n.
     .n........sssss........n.
     .n..b.....twwwt....y...n.
     .n.bbb.p.tttwttt..yyy..n.
     nnnnnnnnnnnnnnnnnnnnnnnnn
     NNNNNNNNNNNNNNNNNNNNNNNNN
     .NnnnnNnnnnnNnnnnnNnnnnN.
     .NnnnnNnnnnnNnnnnnNnnnnN.",
);
pub const CHEST: Picture = Picture(
    ".nynnnnnnyn.
     nnynnnnnnynn
     NNYNNNNNNYNN
     yyyyywwyyyyy
     nnynnyynnynn
     nnynnnnnnynn
     NNYNNNNNNYNN",
);
pub const OPEN_CHEST: Picture = Picture(
    ".NYNNNNNNYN.
     NNYNNNNNNYNN
     NNYNNNNNNYNN
     ykkkkkkkkkky
     ykkkkkkkkkky
     yyyyyyyyyyyy
     nnynnnnnnynn
     nnynnnnnnynn
     NNYNNNNNNYNN",
);
pub const FIRE: Picture = Picture(
    "...r...
     ..rY.r.
     .rYYYr.
     .YYyYY.
     .YywyY.
     NnNnNnN",
);
pub const GEM: Picture = Picture(
    ".wwwmm.
     wwwmmmM
     mmmmmMM
     .mmmMM.
     ..mMM..
     ...M...",
);
pub const COIN: Picture = Picture(
    ".yyy.
     ywyyY
     ywyyY
     yyyyY
     .YYY.",
);
pub const SACK: Picture = Picture(
    ".n.n.n.
     ..nnn..
     ..yyy..
     .nnnnn.
     nnnynnN
     nnnnnNN
     .NNNNN.",
);
pub const STAR: Picture = Picture(
    "....y....
     ....y....
     ...ywy...
     yyyywyyyy
     .yywwwyY.
     ..yywyY..
     ..yyyYY..
     .yyY.YYY.
     .yY...YY.",
);
pub const TREE: Picture = Picture(
    ".......t.......
     ......ttT......
     .....tGttT.....
     ....tGtttTT....
     .....tttTT.....
     ....tGtttTT....
     ...tGtttttTT...
     ..ttttttttTTT..
     ....tttTTTT....
     ...tGttttTTT...
     ..tGtttttttTT..
     .tGttttttttTTT.
     ttttttttttTTTTT
     ..TTTTTTTTTTT..
     ......nNN......
     ......nNN......",
);
pub const TENT: Picture = Picture(
    "..........nrrr.......
     ..........nrr........
     ..........n..........
     .........ccC.........
     ........cccCC........
     .......rrrrRRR.......
     ......cccccCCCC......
     .....ccccccCCCCC.....
     ....cccccckCCCCCC....
     ...cccccckkkCCCCCC...
     ..rrrrrrrkkkRRRRRRR..
     .ccccccckkkkkCCCCCCC.
     cccccccckkkkkCCCCCCCC",
);
pub const ROCK: Picture = Picture(
    "..mmmM..
     .mmMMMM.
     mMMMMMMM
     MMMMMMMM",
);
pub const STONE: Picture = Picture(
    ".mmM.
     mmMMM
     mMrMM
     mrrMM
     mMrMM
     mMMMM
     mMMMM
     MMMMM",
);
pub const BUNTING: Picture = Picture(
    "y.......................................y
     ncccc...............................ccccn
     n.rrrcccccc...................ccccccrrr.n
     n..r..yyy..ccccccccccccccccccc..yyy..r..n
     n......y...bbb.ppp.ggg.ppp.bbb...y......n
     n...........b...p...g...p...b...........n
     n.......................................n
     n.......................................n
     n.......................................n
     n.......................................n
     n.......................................n
     n.......................................n
     n.......................................n
     N.......................................N",
);
