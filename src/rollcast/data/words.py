"""The words that tables use for months and in their headings."""

import re
import unicodedata
from collections import defaultdict
from functools import cache

lazy from babel import Locale

LANGUAGES = "de fr es pt it nl sv da nb fi is pl cs sk hu ro hr sl tr el ru uk bg et lv lt ca id"

# Patterns for the whole of a heading, in its `plain` form.
YEAR = "years?|yr|jahr|annee|ann?o|any|jaar|ar|rok|vuosi|年"
PART = (
    r"months?|mon|mo|m|monat|mois|mese?|maand|man[ae]d|kuukausi|miesiac|月"
    r"|quarters?|qtr|qrt|qu?|quartal|trim\w*|k[vw]arta+l|(?:sub)?period[eo]?|per"
)
DAY = "day|d|tag|jour|dia|dag|giorno|日"
PERIOD = re.compile(
    rf"(?:(?:calendar|fiscal|obs\w*|ref\w*|time)[ _]?)?"
    rf"(?:{YEAR}|{PART}|{DAY}|(?:sas)?date|data|datum|fecha|time|tid|zeit)(?:[ _]\(?cod\w+\)?)?"
)
SERIES = re.compile(
    r"(?:series|serie|variable|indicator)(?:[ _]?(?:id|key|name))?"
    r"|series[ _]?code|name|id|unique_id|code|key|cdid|mnemonic|ticker"
)
SERIES_ID = re.compile("series(?:[ _]?id)?")
PLACE = re.compile("country|geo|location|ref_area|region|state")
VALUE = re.compile(r"(?:obs\w*?[ _]?)?value(?::.*)?|valor|valeur|valore|wert|waarde")
TRANSFORM = re.compile("transform|tcode")

# Patterns for any part of a heading.
FLAG = re.compile(r"^obs_(?!value)|(?:^|[ _])flags?\b|^footnote|^(?:observation )?status$")
STAMP = re.compile(r"updat|releas|publi[sc]|stamp|revis|mise a jour|realtime|vintage")
DESCRIPTION = re.compile(
    r"^(?:units?|unite|unidade?|einheit|uom|scale|scalar|multiplier|decimals|factors|freq\w*"
    r"|sources?|quelle|fonte|fuente|notes?|comments?|\w+ type|type)(?![a-z])"
)
UNIT = re.compile(
    r"= ?100|^\(.*\)$|^\[.*\]$|^(?:in )?\(?[%$\u20ac\u00a3]|^in |^index$|^per ?cent|^prozent"
    r"|^(?:thousand|million|billion|tonne|ton|person|number|unit|dollar|euro)s?(?: of .*)?$"
    r"|^(?:mi[lo]|mrd|bn|mn|usd|eur|gbp)\b"
)


def plain(text: str) -> str:
    """In lower case, with no accents and no final colon."""
    if not text.isascii():
        letters = unicodedata.normalize("NFKD", text)
        text = "".join(letter for letter in letters if not unicodedata.combining(letter))
    return " ".join(text.casefold().rstrip(": ").split())


def months_named(word: str) -> dict[str, int]:
    """The month that a plain word names, by language. The key is empty if they all agree."""
    meanings = _month_names("en").get(word) or _month_names(LANGUAGES).get(word, {})
    months = set(meanings.values())
    return {"": months.pop()} if len(months) == 1 else meanings


@cache
def _month_names(languages: str) -> dict[str, dict[str, int]]:
    meanings: dict[str, dict[str, int]] = defaultdict(dict)
    for language in languages.split():
        months = defaultdict(set, {"mrz": {3}} if language == "de" else {})  # as Excel has it
        for widths in Locale(language).months.values():
            for month, name in [*widths["wide"].items(), *widths["abbreviated"].items()]:
                word = plain(name).rstrip(".").split()[-1]
                for spelling in (word, word[:3], word[:4]):
                    months[spelling].add(month)
        for spelling, found in months.items():
            if len(found) == 1:
                meanings[spelling][language] = found.pop()
    return dict(meanings)
