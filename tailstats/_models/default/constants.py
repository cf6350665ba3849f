"""The constants of the default method, each with its reason."""

# From validation/calibration/default_fit.py, on real populations and random laws. Its optimum is
# flat: runs put WALK_SD anywhere from 0.10 to 0.17, and this is the middle.

BOUNDED_WEIGHT = 0.022
"""Its prior weight, beside 1 for the two families that keep lightening."""
LOGNORMAL_ODDS = 1.19
"""The prior odds of lognormal-like against exponential-like."""
JOINT_ODDS = 0.235
"""The prior odds that only a top part of the bins follows the family."""
JUMP_SD = 1.1
"""How far the level of g in that part may be from the body's."""
WALK_SD = 0.14
"""How far g wanders over one unit of hazard, in the middle one of three loose forms."""
ROUGHNESS = 0.076
"""The error in each bin of a loose form, which keeps precise bins from outvoting the tail."""
ORIGIN_DISTANCE = 1.32
"""The typical distance, in spreads, from the lowest bin down to a lightening tail's origin."""
ORIGIN_SD = 1.53
"""The scale of the log of that distance."""
XI_MARGIN = 1.15
"""The interval for xi is this much wider than the posterior's core, as no sample shows bias."""

# Set by hand: the bins

SHARE_USED = 0.8
"""Of the pool. Lower values lie near the mode of most laws, and say nothing about the tail."""
FEWEST_USED = 20
"""A small pool gives all of itself, up to this many values."""
TWO_SIDED = (0.5, 0.8)
"""Over this range of the lower tail's length to the upper's, the pool shrinks to the upper half."""
BIN_WIDTH = 0.33
"""In hazard. Narrower bins cost time, and show no more of a smooth curve."""
BIN_COUNT = (10, 26)
"""A small sample needs enough bins to show a bend, and the cost grows as their square."""
EVENTS_PER_BIN = 1.9
"""Two spacings. The log of one alone is too far from normal."""
BURSTS = (4, 12)
"""Over these sizes, bursts go from only widening intervals to counting as one value each."""

# Set by hand: the families

POWER_LAW_WEIGHT = 0.1
"""Beside 1 for the two that keep lightening. Real data ask for less and random power laws for more,
and real data come first; much less would widen the interval for xi."""
CUT_OFF_WEIGHT = 0.15
"""More would call too many small samples of a pure power law cut off."""
DEFAULT_B = 1 / 3
"""It admits Student's t up to 6 degrees of freedom, and most textbook laws."""
BETAS = (0.47, 0.67, 1.0, 1.4, 2.0)
"""The paces, after b, at which a power law's departure dies out: steps of a root of two."""
POWER_SHARES = {"exact": 0.3, "close": 0.28, "far": 0.1, "wandering": 0.32}
"""A power law's prior, by how far it departs from a pure power in the body."""
SLOWNESS_PENALTY = 2
"""A pace beta under 1 has weight beta to this power, since few laws are so slow."""
WANDERING_SD = 0.18
"""The walk of a wandering power law, which lets xi change by half over a sample's range."""
CLOSE_SD = 0.25
"""The size of a close departure. A far one has size 1."""
LOGNORMAL_TAU = 0.55
"""The lognormal's own value over the hazards that samples reach; its limit is 1/2."""
GAMMA_START = (0.6, 25)
"""The extra tau at which a gamma law with a small shape starts, and the hazard that halves it."""
TAU_SD = 0.1
"""About a quarter of the way from the lognormal's tau to the exponential's."""
SMOOTH_SHARE = 0.1
"""The share of a lightening family that follows its trend as closely as a textbook law does."""
SMOOTH_WALK_SD = 0.02
"""Enough for the gamma and normal laws, whose tau is not quite constant."""
WALK_RATIO = 2.4
"""Between the loose forms, so that three of them span calm and wild data."""
WALK_REACH = 8.0
"""The walk stops this far beyond the data, a factor of 3,000, so that means exist."""
CUT_COUNT = 14
"""The places tried for a cut-off, which puts them under one unit of hazard apart."""
CUT_FORMS = ((0.12, 0.02), (1.0, 0.04))
"""The departure and the walk of a close cut-off power law, and of a loose one."""
SHORTEST_POWER_LAW = 2.0
"""In hazard. A power law that is cut off sooner is better called by another name."""
POWER_ORIGIN = (0.8, 1.1, 0.85)
"""Distance, its scale, and the chance of an origin at zero, where most power laws have it."""
END_POINT = (1.0, 1.2, 0.5)
"""The same for the end of a bounded tail, whose natural place is a known bound."""
FAR_ORIGIN = 3.0
"""In spreads. A lognormal whose origin is further off has sigma under 1/4: it is nearly normal."""
ZERO_SHARE = 0.2
"""The chance that a lightening tail has its origin at zero."""
LEVEL = (0.4, 4.0)
"""The centre of the prior on exp(g), and its log spread, which is so wide that it caps no xi."""
TOP_LEVEL_SD = 0.9
"""The log spread for a second component, which a single outlier must not make absurdly heavy."""
BODY_WALKS = {0.03: 0.5, 0.15: 0.3, 0.5: 0.14, 2.0: 0.06}
"""The prior on a body's walk, from a smooth law to a jumble of modes."""
BODY_TAU = (0.6, 0.25)
"""The mean and spread of a body's tau, which spans power laws and exponentials."""
JUMP = 0.5
"""How much higher g typically is above a joint: a component shows because it is the heavier."""
SECOND_POWER_ODDS = 4.0
"""For the same reason, the factor by which a second component favours the power law."""
SMALL_COMPONENT = (0.05, 12)
"""The least prior share of a joint, and the values above it from which it has its whole share.
A handful of values cannot refute a joint, which would otherwise set every interval's upper end."""
GAP = (0.3, 2.0)
"""The chance of a gap or heap just below a joint, and its spread in the log rate."""

# Set by hand: the answers

MARGINS = (1.25, 1.5)
"""Narrow intervals reach this many times as far down and up as the posterior, which is right
only on average over laws. What a sample hides is usually a heavier tail."""
MARGIN_REACH = 0.5
"""The margins level off at this distance in the log of the level: wide intervals need none."""
FREAK = (0.1, 0.01)
"""A curve is thinned if it gives the maximum under this share of its usual chance, down to this
weight, so that a few lucky curves cannot become all of them."""
SURE = 2.8
"""Standard errors of the sample's own counts, beyond which they rule a curve out: 1 in 200."""
DAMPING = 3.0
"""Beyond the data a rise in g is damped by this times exp(g): heavy tails seldom get heavier."""
MOST_DEPENDENCE_SD = 0.5
"""The most that dependence adds to the error in g. Under seasons it would grow without need."""
BENEFIT_OF_DOUBT = (39, 12)
"""For power laws and bounded tails. With 39, xi's 95% interval reaches 0 once the power laws are
under one half; with 12, it reaches the xi of a bounded law from 100 values."""
