"""Which model to trust, how surely and why, in sentences that claim no more than the tests do."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from enum import Enum

from rollcast.errors import count, some
from rollcast.evaluation.comparisons import OVERALL
from rollcast.planning.plan import WHOLE, Plan
from rollcast.report.summary.record import LEVEL, Board, Standings
from rollcast.report.words import Digits, Name, Sentence, ahead, names, p_value, per_cent, say

MOST_NAMED = 3  # rivals


class Sureness(Enum):
    CLEAR = "Clearly the best"
    LIKELY = "Probably the best"
    AHEAD = "Beats the baseline"
    LUCK = "Could be luck"
    UNBEATEN = "Not clearly the best"
    NO_SKILL = "Trust none"
    TOO_FEW = "Too few forecasts to tell"
    UNTESTED = "Not compared"


@dataclass(frozen=True)
class Verdict:
    headline: Sentence
    sureness: Sureness
    reasons: list[Sentence]


def verdict(plan: Plan, board: Board) -> Verdict:
    if not (main := board.main):
        if board.scores:
            why = "The models share no horizon, so they can be compared only horizon by horizon."
        else:
            why = "No outcome is known at an origin that all models share."
        return Verdict(say("No model can be judged"), Sureness.UNTESTED, [say(why)])
    # Point forecasts have no CRPS, so they meet the other models on squared errors.
    points = {row.model for row in board.scores if math.isnan(row.crps) and board.densities}
    reasons = [_lead(plan, board, main, "Among forecasts with bands, " if points else "")]
    reasons += _confidence(plan, main, has_points=bool(points))
    if board.errors and points.intersection(board.errors.results):
        reasons += _point_forecasts(plan, board, board.errors, points)
    reasons += _left_out(board)
    best, sureness = main.best.model, _sureness(plan, main, has_points=bool(points))
    headline = say(_HEADLINES[sureness], Name(best))
    if points and sureness == Sureness.UNBEATEN:
        headline = say("No model with bands beats {}", Name(best))
    # Every study is held to a historical mean, whether or not it has such a model.
    naive = main.average("naive_crps", best)
    if not plan.historical_means and naive > 0 and board.densities:
        if (gain := 1 - main.average("crps", best) / naive) > 0:
            beats = "{} beat a plain historical mean by {}."
            reasons.append(say(beats, Name(best), f"{gain:.1%}"))
        else:
            rivals = "forecast with bands" if points else "model"
            headline = say("A plain historical mean beats every {}", rivals)
            sureness = Sureness.NO_SKILL
    if not math.isnan(held := main.average("coverage_90", best)):
        reasons.append(say("The 90% bands of {} held {} of outcomes.", Name(best), per_cent(held)))
    return Verdict(headline, sureness, reasons)


_HEADLINES = {
    Sureness.CLEAR: "Trust {}",
    Sureness.LIKELY: "Trust {}",
    Sureness.AHEAD: "Trust {} most",
    Sureness.LUCK: "{} has the best record",
    Sureness.UNBEATEN: "No model beats {}",
    Sureness.TOO_FEW: "{} leads so far",
    Sureness.UNTESTED: "{} has no rival",
}


def _sureness(plan: Plan, standings: Standings, has_points: bool) -> Sureness:
    baseline, kept = plan.scoring.baselines[0], standings.could_be_best
    if len(standings.results) == 1:
        return Sureness.UNTESTED
    if not standings.is_conclusive:
        return Sureness.TOO_FEW
    if len(kept) == 1 and not has_points:
        _, *rivals = standings.results.values()
        is_clear = all(rival.mcs_p < LEVEL / 2 for rival in rivals)
        return Sureness.CLEAR if is_clear else Sureness.LIKELY
    if standings.best.model == baseline:
        return Sureness.UNBEATEN
    is_beaten = baseline in standings.results and baseline not in kept
    return Sureness.AHEAD if is_beaten else Sureness.LUCK


def _lead(plan: Plan, board: Board, standings: Standings, among: str) -> Sentence:
    best, baseline = standings.best, plan.scoring.baselines[0]
    sample = _sample(plan, board, standings)
    if len(standings.results) == 1:
        return say("{}{} was scored {}.", among, Name(best.model), sample)
    if best.model == baseline or baseline not in standings.results:
        role = ", the baseline," if best.model == baseline else ""
        return say("{}{}{} had the smallest errors {}.", among, Name(best.model), role, sample)
    ratio = best.ratio if standings.loss == "crps" else best.ratio**0.5
    return say(
        "{}{} had errors {} smaller than those of the baseline, {}, {}.",
        *(among, Name(best.model), f"{1 - ratio:.1%}", Name(baseline), sample),
    )


def _sample(plan: Plan, board: Board, standings: Standings) -> str:
    """The forecasts that were compared."""
    view, compared = board.view, sorted({row.horizon for row in standings.scores})
    if len(compared) == 1:
        is_partial = view.horizon == OVERALL and plan.horizons > 1
        span = ahead(compared[0], plan.frequency) + (" alone" if is_partial else "")
    elif len(compared) < plan.horizons:
        span = f"at horizons {some(list(map(str, compared)), 12)} alone"
    else:
        span = f"up to {ahead(plan.horizons, plan.frequency)}"
    words = f"in {count(standings.best.n, 'past forecast')} {span}"
    if view.as_of:
        words += f", made at the end of month {view.as_of}"
    return words if view.sample == WHOLE else f"{words} (sample {view.sample})"


def _confidence(plan: Plan, standings: Standings, has_points: bool) -> Iterator[Sentence]:
    if len(standings.results) == 1:
        return
    if not standings.is_conclusive:
        yield say("That is too few to tell skill from luck.")
        return
    best, baseline = standings.best, plan.scoring.baselines[0]
    kept = standings.could_be_best
    if baseline in standings.results and baseline not in kept:
        p = standings.results[baseline].mcs_p
        strength = (
            "That is unlikely to be luck" if p < LEVEL / 2 else "That is probably more than luck"
        )
        yield say("{} (p {}).", strength, "< 0.01" if p < 0.005 else f"= {p_value(p)}")
    if len(rivals := [model for model in kept if model != best.model]) > MOST_NAMED:
        among = ", the baseline among them" if baseline in rivals else ""
        yield say("{} other models could be as good{}.", str(len(rivals)), among)
    elif rivals:
        yield say("{} could be as good.", names(rivals))
    elif len(kept) == 1 and not has_points:
        yield say("Every other model is ruled out.")
    for caveat in best.caveats:
        if caveat.startswith("driven"):
            yield say("The lead is {}.", caveat)


def _point_forecasts(
    plan: Plan, board: Board, errors: Standings, points: set[str]
) -> Iterator[Sentence]:
    best = errors.best
    digits = Digits(best.mean**0.5)
    rivals = [r for r in errors.results.values() if (r.model in points) != (best.model in points)]
    against = say("")
    if rivals:
        against = say(
            ", against {} for {}", digits.text(rivals[0].mean ** 0.5), Name(rivals[0].model)
        )
    yield say(
        "Counting point forecasts too, {} had the smallest root mean squared error {}: {}{}.",
        *(Name(best.model), _sample(plan, board, errors), digits.text(best.mean**0.5), against),
    )
    if errors.is_conclusive and errors.could_be_best == list(errors.results):
        yield say("That could be luck.")
    elif errors.is_conclusive:
        yield say("By that measure {} could be best.", names(errors.could_be_best))


def _left_out(board: Board) -> Iterator[Sentence]:
    scored = dict.fromkeys(row.model for row in board.scores)
    if absent := [model for model in scored if model not in board.ranking]:
        yield say("Judged only by horizon, for lack of a shared one: {}.", names(absent))
    horizons = {row.horizon for row in board.scores}
    first = min(horizons) if board.view.as_of else 1  # late in the day, the first are published
    if board.view.horizon == OVERALL and (gaps := set(range(first, max(horizons))) - horizons):
        which = some(list(map(str, sorted(gaps))))
        yield say("No origin is shared by all models at horizon {}.", which)
