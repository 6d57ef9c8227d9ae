"""What a series is to a forecaster, as far as its name tells."""

import re
from collections.abc import Iterable
from typing import NamedTuple


class Known(NamedTuple):
    """What can be said of a series whose name is a publisher's code."""

    label: str | None = None
    unit: str | None = None


class Role(NamedTuple):
    codes: dict[str, Known]  # the best first
    words: str  # a regular expression for whole words of any other name
    unless: str = ""  # likewise, for words that rule it out
    is_rate: bool = False  # in per cent, and so modelled as it is


PER_CENT = "%"
OUTPUT = Role(
    {
        "GDPC1": Known("Real GDP"),
        "realgdp": Known("Real GDP"),
        "ROUTPUT": Known("Real output"),
        "GNPC96": Known("Real GNP"),
        "INDPRO": Known("Industrial production"),
    },
    words="(r|real)?(gdp|gnp|gva)|pib|bip|gross (domestic|national) product|output|production",
    unless="deflator|prices? index|potential|gap|debt|deficit|share|ratio|of gdp",
)
PRICES = Role(
    {
        "PCEPILFE": Known("Core PCE inflation"),
        "CPIAUCSL": Known("CPI inflation"),
        "PCEPI": Known("PCE inflation"),
        "PCECTPI": Known("PCE inflation"),
        "CPILFESL": Known("Core CPI inflation"),
        "GDPCTPI": Known("GDP price inflation"),
        "GDPDEF": Known("GDP price inflation"),
    },
    words="(core)?(cpi[hf]?|hicp)|rpi ?x|ipca?|infl(ation)?|deflator|(consumer )?prices",
    unless="expect.*|(constant|current|market|basic|oil|house|share|stock|commodity) prices",
)
UNEMPLOYMENT = Role(
    {"UNRATE": Known("Unemployment rate", "% of the labour force")},
    words="unemp(loyment)?|unrate|urate|jobless rate",
    unless="claims|duration|natural|gap",
    is_rate=True,
)
POLICY_RATE = Role(
    {
        "FEDFUNDS": Known("Federal funds rate", PER_CENT),
        "TB3MS": Known("Three-month Treasury bill rate", PER_CENT),
        "tbilrate": Known("Three-month Treasury bill rate", PER_CENT),
    },
    words="(policy|bank|repo|cash|funds|deposit|overnight|short|interest) ?rate|fed ?funds|ffr"
    "|selic|euribor|t ?bill|^rate$",
    unless="real|long|10 ?y.*|mortgage|spread|shadow",
    is_rate=True,
)
CONSUMPTION = Role(
    {name: Known("Real consumption") for name in ("PCECC96", "DPCERA3M086SBEA", "realcons")},
    words="cons(umption)?|retail sales",
    unless="deflator|prices? index|government",
)
INVESTMENT = Role(
    {
        "FPIx": Known("Real fixed investment"),
        "GPDIC1": Known("Real investment"),
        "realinv": Known("Real investment"),
    },
    words="inv|investment|gfcf|capital formation",
    unless="deflator|prices? index",
)
LONG_RATE = Role(
    {"GS10": Known("Ten-year Treasury yield", PER_CENT)},
    words="(10|ten) ?y(ear|r)?|yield|long (term )?(interest )?rate",
    unless="div.*|spread",
    is_rate=True,
)
CREDIT_SPREAD = Role(
    {
        "BAA10YM": Known("Baa spread over Treasuries", "percentage points"),
        "BAAFFM": Known("Baa spread over the funds rate", "percentage points"),
    },
    words="spread",
    is_rate=True,
)
EMPLOYMENT = Role({"PAYEMS": Known("Nonfarm payrolls")}, words="employment|payrolls?")

TARGETS = (OUTPUT, PRICES, UNEMPLOYMENT, POLICY_RATE)
PREDICTORS = (CONSUMPTION, INVESTMENT, LONG_RATE, CREDIT_SPREAD, EMPLOYMENT)


class Match(NamedTuple):
    role: Role
    known: Known
    rank: int  # among the series that could play the role, the lowest does


def match(names: Iterable[str]) -> Match | None:
    """Of a series, by any of its names: a code counts first, and then the words in them."""
    roles, folded = TARGETS + PREDICTORS, {name.casefold() for name in names}
    for role in roles:
        for rank, (code, known) in enumerate(role.codes.items()):
            if code.casefold() in folded:
                return Match(role, known, rank)
    texts = [" ".join(re.findall(r"[^\W_]+", name)) for name in folded]
    for role in roles:
        if _has(role.words, texts) and not _has(role.unless, texts):
            is_real = _has("real.*|rgdp|volumes?|chained|constant", texts)
            return Match(role, Known(), len(role.codes) + (0 if is_real else 1))
    return None


def _has(words: str, texts: list[str]) -> bool:
    return bool(words) and any(re.search(rf"\b({words})\b", text) for text in texts)
