"""Shuffled epochs: each trial deals rows from a deck of its own, by Fisher and Yates's method.

Each card is drawn evenly from those that the epoch has left, so every order is equally likely. A deck holds its
position, then cards of 32 bits as [position, trial], each stored as its exclusive or with its position: zeroed
memory is then a deck in order.
"""

from sgdbounds_verify.engine.compiler.trace import Trace


def deal(trace: Trace, variates: str, deck: str, rows: int, batch: int) -> None:
    """Turn each uniform variate into one that picks the dealt row, so that the rest is as with replacement."""
    whole, assign, trials = trace.whole, trace.assign, trace.layout.trials
    size, cards = trace.count(rows), trace.offset(deck, 1)
    share = assign(f"fdiv double 1.0, {assign(f'sitofp i64 {size} to double')}")
    with trace.counting(trace.count(batch)) as member:
        top = assign(f"load i64, ptr {deck}")
        left = assign(f"sitofp i64 {whole('sub', size, top)} to double")
        with trace.counting(trials) as trial:
            variate = trace.offset(variates, whole("add", whole("mul", member, trials), trial))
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
            middle = assign(f"fadd double {assign(f'sitofp i64 {card} to double')}, 0.5")
            trace.write(f"store double {assign(f'fmul double {middle}, {share}')}, ptr {variate}")
        trace.write(f"store i64 {whole('urem', whole('add', top, 1), size)}, ptr {deck}")
