"""From LaTeX, as a manuscript has it, to the notation of the grammar."""

import re

from sgdbounds_bounds.errors import InputError, quote
from sgdbounds_bounds.formulas.grammar import GREEK, MAX_DEPTH
from sgdbounds_verify.inequalities.language.grammar import FUNCTIONS, refuse_misleading
from sgdbounds_verify.inequalities.language.macros import Tokens, expanded


def _macros(table: dict[str, str]) -> dict[str, str]:
    return {"\\" + name: meaning for names, meaning in table.items() for name in names.split()}


_SIGNS = _macros({"le leq leqslant": "<=", "ge geq geqslant": ">=", "ne neq": "!=", "lt": "<", "gt": ">"})
_SIGNS |= _macros({"coloneqq triangleq": "=", "in": "in", "sim": "~", "colon": ":", "mid": "|"})
_SIGNS |= _macros({"cdot": "·", "times": "×", "dots ldots cdots": "..."})
_SIGNS |= _macros({"forall": "for all", "land wedge": "and", "lor vee": "or"})
_PAIRS = {"(": "(%s)", "[": "[%s]", "|": "|%s|"} | _macros({"lfloor": "floor(%s)", "lceil": "ceil(%s)"})
_PAIRS |= _macros({"{": "{%s}", "vert lvert": "|%s|", "| Vert lVert": "‖%s‖", "langle": "⟨%s⟩"})
_CLOSING = {")", "]", *_macros({"} rangle rfloor rceil rvert rVert": ""})}
_MARKS = _macros({"bar overline": "bar", "hat widehat": "hat", "tilde widetilde": "tilde", "mathcal": "cal"})
_WORDS = _macros({"mathrm mathit mathsf mathbb operatorname": ""})
_TEXT = _macros({"text textrm textit textnormal mbox": ""})
_RAISED = {"*": "star", r"\ast": "star", r"\star": "star", r"\prime": "prime", "+": "plus"}
_OPERATORS = {*FUNCTIONS, "E", "P", "grad", "subgrad", "argmin", "prox", "proj"} - {"Gamma", "Phi"}
_SPELLINGS = {"arctan": "atan", "Pr": "P", "binom": "binomial", "infty": "inf"}
_SPELLINGS |= {"nabla": "grad", "partial": "subgrad"}
_CONES = {"+": "R_+", r"\ge0": "R_+", r"\geq0": "R_+", "++": "R_++", ">0": "R_++"}
ITERATES = ("x", "w", "theta")
"""What an expectation may be conditioned on, besides the past."""

_GIVEN_NAMES = "|".join(name if len(name) == 1 else rf"\\{name}" for name in ITERATES) + r"|\\mathcal[\s{]*F"
_GIVEN = re.compile(r"(\\mid|\\vert|\|)[\s{]*(" + _GIVEN_NAMES + r")[\s}]*_[\s{]*(?P<step>[a-z])[\s}]*(?=\])")
_MISLEADING = {
    r"(?s)^(?=.*\\epsilon)(?=.*\\varepsilon)": r"\epsilon and \varepsilon have one name here; use one of them",
    r"(?<![\d.])[2-9][eE][-+]\d": r"2e-1 is ambiguous in LaTeX; write 2 \cdot 10^{-1}, or 2 \cdot e - 1",
    r"frac\s*\{(d|\\mathrm\{d\})\s*f?\}\s*\{\1[\s\\]*\w": "derivatives are not supported; write them out",
    r"_[a-zA-Z]{3,}(?![a-zA-Z_^])": r"a subscript of several letters needs braces, as in L_{\max}",
}
_KEYWORDS = re.compile(r"in|or|is|and|for|all|convex|smooth|strongly|Lipschitz|set|positive|integer|real")


def is_latex(text: str) -> bool:
    return "\\" in text or "$" in text


def from_latex(text: str, known: str = "") -> str:
    """The text in plain notation. Letters written together are a product, unless they are a word in `known`."""
    refuse_misleading(text, _MISLEADING)
    text = re.sub(r"\$\$|(?<!\\)\\[][()]", "$", expanded(text))
    text = re.sub(r"\\(begin|end)\{(align(ed)?|equation|split|gather|multline)\*?\}|~|\\ |:(?==)", " ", text)
    text = re.sub(r"\\text\w*\{(?=(Var|prox|proj|argmin)\})", r"\\operatorname{", text)
    text = re.sub(r"(?<!\\)\|\|([^|]+)\|\|", r"\\lVert \1\\rVert ", text)
    text = re.sub(r"\\\\|&", r"\\quad ", text)
    # To condition on the iterate or on the past is to take E_k.
    text = _GIVEN.sub(r"\\text{given \g<step>}", text)
    has_prose = "$" in re.sub(r"\\(text\w*|mbox)\{[^{}]*\}", "", text)
    reader = _Reader(text, set(re.findall(r"[a-zA-Z]{2,}", known)), 0)
    plain = reader.prose(text) if has_prose else reader.whole()
    return re.sub(r"\bin \(([^,()]+)\)(?! *\^)", r"in 1..\1", plain).strip(" ,.")


class _Reader(Tokens):
    """Reads mathematics, and returns each part in plain notation."""

    def __init__(self, text: str, known: set[str], depth: int) -> None:
        super().__init__(text)
        self.known, self.open = known, [""] * (depth + 1)

    def read(self, text: str) -> str:
        return _Reader(text, self.known, len(self.open)).whole()

    def prose(self, text: str) -> str:
        """Words, with mathematics between dollar signs."""
        parts = text.split("$")
        if not len(parts) % 2:
            raise InputError("a $ is not closed")
        return " ".join(self.read(part) if i % 2 else part for i, part in enumerate(parts))

    def whole(self) -> str:
        text = self._until_closed()
        if self.peek():
            raise InputError(f"unexpected {quote(self.peek())}; check its brackets")
        return text

    def _next(self) -> str:
        while self.take("{", "}"):  # Braces that belong to no macro do not show.
            pass
        return self.peek()

    def _at_factor(self, *, after_one: bool) -> bool:
        token = self._next()
        if token in _PAIRS:
            return not (after_one and token == self.open[-1] and _PAIRS[token][0] in "|‖")
        is_macro = token.startswith("\\") and not token.endswith("quad")
        word = re.match(r"[a-zA-Z]*", "".join(self.rest[:-12:-1]))[0]  # type: ignore[index]
        not_factors = (*_SIGNS, *_CLOSING, *_TEXT)
        return (token.isalnum() or is_macro) and token not in not_factors and not _KEYWORDS.fullmatch(word)

    def _until_closed(self) -> str:
        parts, after_factor = [], False
        while (token := self._next()) and token not in _CLOSING:
            if self._at_factor(after_one=after_factor):
                parts.append(self._factor())
                after_factor = True
                continue
            if token in _PAIRS:
                break
            self.take()
            if token in _TEXT:
                parts.append(self.prose(self.argument()))
            elif token.endswith("quad"):  # A wide space between two formulas parts them.
                parts += [";"] * (after_factor and self._at_factor(after_one=True))
                continue
            else:
                parts.append(
                    token + self._matching("[a-zA-Z]*") if token.isalpha() else _SIGNS.get(token, token)
                )
            after_factor = False
        return re.sub(r"([<>!]) =", r"\1=", " ".join(parts)).replace(". . .", "...")

    def _matching(self, pattern: str) -> str:
        """Take the characters that come next, as far as they match."""
        found = re.match(pattern, "".join(self.rest[:-200:-1]))
        return "".join(self.rest.pop() for _ in (found[0] if found else ""))

    def _factor(self) -> str:
        """One factor of a product, with its subscript, its superscript and its factorial sign."""
        text = self._scripted()
        if self._next() != "!" or self.rest[-2:-1] == ["="]:
            return text
        return _raised(f"({text}){self.take()}", self._exponent(self._scripts()[1]))

    def _scripted(self) -> str:
        if len(self.open) > MAX_DEPTH:
            raise InputError(f"it is nested deeper than the limit of {MAX_DEPTH} levels")
        token = self.take()
        if token in _PAIRS:
            text = self._bracket(token)
        elif token.isdigit():
            text = token + self._matching(r"\d*(\.\d+)?([eE][-+]?\d+)?")
        elif token in (r"\frac", r"\tfrac", r"\dfrac", r"\nicefrac"):
            text = f"(({self.read(self.argument())})/({self.read(self.argument())}))"
        elif token == r"\sqrt":
            degree, inside = self.read(self.argument("[", "]")), self.read(self.argument())
            text = f"(({inside})^(1/({degree})))" if degree else f"sqrt({inside})"
        elif token in (r"\underbrace", r"\overbrace"):
            text = self.argument()
            self._scripts()
            self.push(text)
            return self._factor() if self._at_factor(after_one=False) else ""
        else:
            return self._named(token)
        low, high = self._scripts()
        if low and not text.startswith("‖"):
            raise InputError("a subscript follows a name or a norm only")
        text += f"_{{{self.read(low)}}}" * bool(low)
        return _raised(f"({text})" if text[0] in "|‖" else text, self._exponent(high))

    def _bracket(self, opening: str) -> str:
        self.open.append(opening)
        inside, closing = self._until_closed(), self.take()
        self.open.pop()
        if not closing:
            raise InputError(f"a {opening} is not closed; conditional expectations are not supported")
        if opening == r"\lfloor" and closing == r"\rceil":
            raise InputError(r"write \lfloor x + 1/2 \rfloor for the nearest integer")
        if opening in "([":
            return opening + inside + closing if "," in inside or opening + closing != "[]" else f"({inside})"
        return _PAIRS[opening] % inside

    def _scripts(self) -> tuple[str, str]:
        found = {"_": "", "^": ""}
        while self._next() in ("_", "^", "'"):
            if found[kind := (mark := self.take()).replace("'", "^")]:
                raise InputError("a subscript or a superscript is doubled; add brackets")
            found[kind] = r"\prime" if mark == "'" else self.argument().strip()
            if found[kind] in {*_WORDS, *_MARKS, *_TEXT}:
                found[kind] += f"{{{self.argument()}}}"
        return found["_"], found["^"]

    def _exponent(self, high: str) -> str:
        if re.fullmatch(r"\\top|\\intercal|\\math(sf|rm)\{T\}", high):
            return "⊤"
        if re.fullmatch(r"\([^()]*\)", high):
            raise InputError(f"the superscript {high} is ambiguous; write x_k, or a power without brackets")
        return self.read(high)

    def _word(self, token: str) -> tuple[str, bool]:
        """The name that starts at this token, and whether it is set as an operator."""
        if token in _MARKS:
            letter = self.read(self.argument())
            if not re.fullmatch(r"\w+", letter):
                raise InputError(f"{token} belongs over one letter")
            stem, _, low = letter.partition("_")
            self.push(f"_{{{low}}}" * bool(low))
            return stem if (token, stem) == (r"\mathcal", "N") else f"{stem}_{_MARKS[token]}", False
        if token in _WORDS:
            self.take("*")
            word = re.sub(r"[\s{}]", "", self.argument())
            if not word.isalpha():
                raise InputError(f"{token}{{{word}}} is not understood")
        elif token.startswith("\\"):
            word = _SPELLINGS.get(token[1:], token[1:])
            if word.startswith("var") and word[3:].lower() in GREEK:
                return "epsilon" if word == "varepsilon" else f"{word[3:]}_var", False
            if token in (r"\inf", r"\E") or not (
                word in {*_OPERATORS, "inf", "arg"} or word.lower() in GREEK
            ):
                raise InputError(f"unknown macro {token}; define it with \\newcommand, or write it out")
        else:
            word = token + self._matching("[a-zA-Z]*")
            if word in (self.known | GREEK - {"xi"}) - _OPERATORS:
                raise InputError(f"{word} would be a product; write \\mathrm{{{word}}}, or part its letters")
            if len(word) == 1 or word not in _OPERATORS:
                self.push(" ".join(word[1:]) + " " * (len(word) > 1))
                return word[0], word in ("E", "P") and self.peek() == "["
        if word == "arg" and self._next() == r"\min":
            word += self.take()[1:]
        word = word.lower() if word in ("Prox", "Proj") else _SPELLINGS.get(word, word)
        return word, word in _OPERATORS

    def _named(self, token: str) -> str:
        name, is_operator = self._word(token)
        if name == "binomial":
            return f"binomial({self.read(self.argument())}, {self.read(self.argument())})"
        low, high = self._scripts()
        if is_operator or (name in ("Pi", "P") and low and self._next() in ("(", "[")):
            self.open.append("")
            text = self._operator(name if is_operator else "proj", low, high)
            self.open.pop()
            return text
        bare = re.sub(r"[\s{}]", "", low)
        if name == "R" and bare in _CONES:
            return _raised(_CONES[bare], self._exponent(high))
        if high in _RAISED or bare in _RAISED:
            name += "_" + _RAISED[high if high in _RAISED else bare]
            low, high = (low, "") if high in _RAISED else ("", high)
        if low:
            word = re.fullmatch(r"\\(max|min)|(?:\\(?:text|mathrm)\{)?([a-zA-Z]+)\}?", low)
            position = word[1] or word[2] if word else self.read(low)
            name += f"_{position}" if position.isalnum() else f"_{{{position}}}"
        if not (low or high) and re.match(r"\[(\d+|[a-zA-Z] *([-+] *\d)?)\]", "".join(self.rest[:-12:-1])):
            raise InputError(f"{name}[...] would be a product in LaTeX; write an element as {name}_{{k}}")
        # f(x) and g(x + y) are values of functions, where a(x + y) is a product.
        if self._next() == "(" and high and name in ("f", "h"):
            raise InputError(f"the superscript of {name}(...) is ambiguous; put it after the bracket")
        if self._next() == "(" and not high:
            inside = self._factor()
            is_call = re.match(r"[fghFOo](_|$)", name) or re.match(r"\(\w+(\{[^{}]*\})?\)", inside)
            return name + " " * (not is_call) + inside
        return _raised(name, self._exponent(high))

    def _product(self) -> list[str]:
        """What a sum or an expectation without brackets reaches: the factors up to the next + or -."""
        parts = [self.take("-")]
        self.open.append(next((x for x in reversed(self.open) if x), ""))
        while self._at_factor(after_one=len(parts) > 1 and parts[-1] not in ("·", "×", "/", "*")):
            parts.append(self._factor())
            if self._next() in (r"\cdot", r"\times", "/", "*"):
                parts.append(_SIGNS.get(sign := self.take(), sign))
        self.open.pop()
        return [part for part in parts if part]

    def _operator(self, name: str, low: str, high: str) -> str:
        if name in ("grad", "subgrad") and not (low or high):
            return f"{name} {self._factor()}"
        if name == "argmin":
            point, _, where = self.read(low).partition(" in ")
            body = self._factor() if self._next() == r"\{" else " ".join(self._product())
            body = re.sub(rf" ?\({re.escape(point)}\)", "", body) if point else body
            return f"argmin({body}{f', {where}' * bool(where and not where.startswith('R^'))})"
        if name in ("sum", "prod") or (name in ("max", "min") and low):
            limits, factors = self.read(low) + f"..{self.read(high)}" * bool(high), self._product()
            index = re.search(r"\w+(?= (=|in) )|(?<=<= )\w+(?= <=)", limits)
            if not index:
                raise InputError(f"\\{name} needs the range of its index, as in \\{name}_{{k=1}}^n")
            if name != "sum" and factors[1:] and not re.search(rf"(\b|_){index[0]}\b", factors[-1]):
                raise InputError(f"it is ambiguous how far \\{name} reaches; add brackets")
            return f"{name}({' '.join(factors)}, {limits})"
        if name == "log" and low in ("2", "10"):
            name, low = name + low, ""
        if name == "E" and re.fullmatch(r"\w+", step := self.read(low)):
            name, low = f"E_{step}", ""
        if (low and name not in ("prox", "proj")) or high.startswith("-"):
            raise InputError(f"{name} with that subscript or superscript is not supported; leave it out")
        opening = self._next()
        if opening in ("(", "[", r"\{"):
            inside, (_, after) = self._bracket(self.take())[1:-1], self._scripts()
            if name[0] == "E" and (given := re.fullmatch(r"(.*) given (\w)", inside)):
                name, inside = f"E_{given[2]}", given[1]
            # The brackets of \log(1 + x)^2 may be there for the power alone.
            compound = name[0] in "El" and re.search("[-+/]", re.sub(r"_\{[^{}]*\}", "", inside))
            if after and (high or compound or (name[0] == "E" and opening == "(")):
                raise InputError(f"the power after {name}(...) is ambiguous; add brackets")
            arguments = f"{self.read(low)}, {inside}" if low else inside
            return _raised(f"{name}({arguments})", self._exponent(high or after))
        first, *rest = self._product() or [""]
        if not first or (rest and rest[0] != "·" and re.split(r"[(_]", rest[0])[0] not in _OPERATORS):
            raise InputError(f"it is ambiguous how far {name} reaches; put its argument in brackets")
        return " ".join([_raised(f"{name}({first})", self._exponent(high)), *rest])


def _raised(base: str, exponent: str) -> str:
    return f"{base}^{'⊤' if exponent == '⊤' else f'({exponent})'}" if exponent else base
