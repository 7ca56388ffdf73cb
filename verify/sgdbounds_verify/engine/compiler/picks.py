"""From uniform variates to picks: the numbers of the rows in a batch, as integers in the variates' place.

A variate times a count stays below the count. The count of rows is the first of the kernel's numbers.
"""

from sgdbounds_verify.engine.compiler.trace import Trace
from sgdbounds_verify.engine.compiler.values import LINE, REAL, WORD
from sgdbounds_verify.engine.compiler.variates import GROUP

AHEAD = LINE
"""A step can read so many picks beyond its own, to fetch their rows early."""


def with_replacement(trace: Trace, variates: str) -> None:
    """One group of picks."""
    with trace.laid_out(min(32, GROUP * (trials := trace.layout.trials))):
        real, short = trace.type(REAL), trace.type("i32")
        with trace.counting(GROUP * trials // trace.layout.trials) as part:
            place = trace.vector(variates, part)
            scaled = trace.assign(f"fmul {real} {trace.load(place)}, {trace.load_number('%numbers', 0)}")
            rounded = trace.assign(f"fptosi {real} {scaled} to {short}")
            trace.store(trace.assign(f"zext {short} {rounded} to {trace.type(WORD)}"), place, WORD)


def dealt(trace: Trace, variates: str, count: str, deck: str) -> None:
    """So many picks in shuffled epochs: each trial deals from a deck of its own, by Fisher and Yates's method.

    Each card is drawn evenly from those that the epoch has left, so every order is equally likely. A deck holds
    its position, then cards of 32 bits as [position, trial], each stored as its exclusive or with its position:
    zeroed memory is then a deck in order.
    """
    whole, assign, trials = trace.whole, trace.assign, trace.layout.trials
    size, cards = assign(f"fptosi double {assign('load double, ptr %numbers')} to i64"), trace.offset(deck, 1)
    with trace.counting(count) as member:
        top = assign(f"load i64, ptr {deck}")
        left = assign(f"sitofp i64 {whole('sub', size, top)} to double")
        with trace.counting(trials) as trial:
            variate = trace.offset(trace.vector(variates, member), trial)
            scaled = assign(f"fmul double {assign(f'load double, ptr {variate}')}, {left}")
            pick = whole("add", top, assign(f"fptosi double {scaled} to i64"))
            places = [
                assign(f"getelementptr [{trials} x i32], ptr {cards}, i64 {at}, i64 {trial}")
                for at in (top, pick)
            ]
            stored = [assign(f"load i32, ptr {place}") for place in places]
            both = assign(f"trunc i64 {whole('xor', top, pick)} to i32")
            for place, other in zip(places, reversed(stored), strict=True):
                trace.write(f"store i32 {assign(f'xor i32 {other}, {both}')}, ptr {place}")
            card = whole("xor", assign(f"zext i32 {stored[1]} to i64"), pick)
            trace.write(f"store i64 {card}, ptr {variate}")
        following = whole("add", top, 1)
        wrapped = assign(f"select i1 {whole('icmp eq', following, size)}, i64 0, i64 {following}")
        trace.write(f"store i64 {wrapped}, ptr {deck}")
