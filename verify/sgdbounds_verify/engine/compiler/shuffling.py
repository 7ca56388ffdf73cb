"""Shuffled epochs: each trial deals rows from a deck of its own, by Fisher and Yates's method.

Each card is drawn evenly from those that the epoch has left, so every order is equally likely. The function
turns each uniform variate into one that picks the dealt row, so the rest of a kernel is as with replacement.
A deck holds its position, then cards as [position, trial], each stored as its exclusive or with its position:
zeroed memory is then a deck in order.
"""

_DEAL = """
define internal void @deal(ptr %variates, ptr %deck, double %rows, double %batch) alwaysinline {{
entry:
  %size = fptosi double %rows to i64
  %count = fptosi double %batch to i64
  %share = fdiv double 1.0, %rows
  %start = load i64, ptr %deck
  %cards = getelementptr i64, ptr %deck, i64 1
  br label %member.start
member.start:
  %member = phi i64 [0, %entry], [%member.next, %member.end]
  %top = phi i64 [%start, %entry], [%top.next, %member.end]
  %left.whole = sub i64 %size, %top
  %left = sitofp i64 %left.whole to double
  %top.short = trunc i64 %top to i32
  br label %swap
swap:
  %trial = phi i64 [0, %member.start], [%trial.next, %swap]
  %variate.at = getelementptr [{trials} x double], ptr %variates, i64 %member, i64 %trial
  %variate = load double, ptr %variate.at
  %scaled = fmul double %variate, %left
  %below = fptosi double %scaled to i64
  %pick = add i64 %top, %below
  %pick.short = trunc i64 %pick to i32
  %top.at = getelementptr [{trials} x i32], ptr %cards, i64 %top, i64 %trial
  %pick.at = getelementptr [{trials} x i32], ptr %cards, i64 %pick, i64 %trial
  %top.old = load i32, ptr %top.at
  %pick.old = load i32, ptr %pick.at
  %both = xor i32 %top.short, %pick.short
  %top.new = xor i32 %pick.old, %both
  %pick.new = xor i32 %top.old, %both
  store i32 %top.new, ptr %top.at
  store i32 %pick.new, ptr %pick.at
  %card = xor i32 %pick.old, %pick.short
  %card.real = sitofp i32 %card to double
  %middle = fadd double %card.real, 0.5
  %dealt = fmul double %middle, %share
  store double %dealt, ptr %variate.at
  %trial.next = add i64 %trial, 1
  %trials = icmp ult i64 %trial.next, {trials}
  br i1 %trials, label %swap, label %member.end
member.end:
  %following = add i64 %top, 1
  %spent = icmp eq i64 %following, %size
  %top.next = select i1 %spent, i64 0, i64 %following
  %member.next = add i64 %member, 1
  %members = icmp ult i64 %member.next, %count
  br i1 %members, label %member.start, label %end, !llvm.loop !0
end:
  store i64 %top.next, ptr %deck
  ret void
}}
"""


def dealer(trials: int) -> str:
    """The function `deal`, for a tile of so many trials."""
    return _DEAL.format(trials=trials)


def deck_bytes(rows: int, trials: int) -> int:
    return 8 + 4 * rows * trials
