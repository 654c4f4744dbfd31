"""One worktree's memory at one moment: its files, and what the store adds to them."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property

from ...layouts.api.model import PERSONAL, Kind, Part, Record
from ...layouts.common.settings import PATH as SETTINGS
from ...layouts.common.settings import settings
from ...layouts.registry import LAYOUTS
from ...storage import git
from ...storage.errors import Refusal
from ...storage.root import Location
from ...storage.short_ids import short
from ...storage.signatures import Signature
from ...storage.trees.disk import DiskTree
from ...storage.trees.tree import Tree
from . import citations, leases, unmerged
from .branches import survey, traces
from .branches.evidence import Viewer
from .branches.standing import Verdict
from .branches.survey import Survey
from .branches.traces import Trace
from .catalog import REOPENED, Catalog
from .outside import lenders
from .outside.lenders import Lender
from .record_set import Records
from .renamed import following, ids
from .session import Session
from .tables import CLAIMS, Claim, Place

_CLOCK_SLACK = 300


@dataclass(frozen=True)
class RecordWithCaveats:
    """A record with what a reader must know to trust it."""

    record: Record
    unmerged: str = ""
    """Where it was written, if this worktree's files do not have it."""
    outdated: tuple[str, ...] = ()
    """Its cited files that have since changed or gone."""
    retired: bool = False
    """It was retired or closed, and only its id finds it."""
    commits_since: int | None = None
    """For the last hand-off: how many commits have followed it."""
    discarded: bool = False
    """The branch on which it was written was thrown away."""
    corrects: str = ""
    """The id of the record here that it would supersede, were it merged."""
    corrected_by: str = ""
    """The id of an unmerged record that would supersede it."""

    @property
    def standing(self) -> list[str]:
        """The caveats in words, but for staleness."""
        marks: list[str] = []
        if self.record.origin:
            marks.append("personal" if self.record.origin == PERSONAL else f"from {self.record.origin}")
        if self.retired:
            marks.append("closed" if self.record.kind in (Kind.HANDOFF, Kind.PROGRESS) else "retired")
        if self.unmerged and self.record.agent and self.record.kind in (Kind.LOG, Kind.PROGRESS, Kind.RULE):
            marks.append(f"by {self.record.agent}")
        if self.discarded:
            marks.append(f"from the discarded {self.unmerged}")
        elif self.unmerged:
            marks.append(f"unmerged, from {self.unmerged}")
        if self.corrects:
            marks.append(f"would supersede {short(self.corrects)}, which holds here")
        if self.corrected_by:
            marks.append(f"holds here; {short(self.corrected_by)}, not merged, would supersede it")
        return marks


class View:
    def __init__(self, session: Session, location: Location, store_error: str = "") -> None:
        self.session = session
        self.location = location
        self.store = session.store(location)
        self.store_error = store_error
        """Why the store could not be read; claims and unmerged records may then be out of date."""
        self.tree = DiskTree(location, session.cache(location, own=True))
        self.now = datetime.fromtimestamp(session.clock(), UTC)
        self.news: list[tuple[Trace, Verdict]] = []
        """What the surveys so far have found and the store does not say yet."""

    @property
    def store_warning(self) -> str:
        """Why claims and unmerged records may be missing from this view; empty if they are all there."""
        return self.store_error or self.missing_store

    @property
    def missing_store(self) -> str:
        """Set if the project says that its claims are in a shared store, and this process uses none."""
        if not settings(self.tree).shared_store or self.store.backend.clone:
            return ""
        return (
            f"This project keeps its claims in a shared store (`shared_store` in {SETTINGS}), but "
            "BEARINGS_STORE is not set here. Others' claims cannot be seen, so none is granted. "
            "Have a person set it to the store's URL for this client or shell."
        )

    @cached_property
    def catalog(self) -> Catalog:
        return self.catalog_of(self.tree)

    def catalog_of(self, tree: Tree) -> Catalog:
        return Catalog(
            tree, LAYOUTS, self.unmerged_reopenings, self.find_renamed, reusing=self.session.serving
        )

    def find_renamed(self, parts: Sequence[Part]) -> ids.Renamed:
        return following.find(self.tree, self.store, parts)

    @cached_property
    def records(self) -> Records:
        """The records in the files, and those of other worktrees that are not merged here."""
        borrowed = [part for lender in self.lenders for part in lender.parts(self.tree)]
        return Records([*self.catalog.parts, self.copies.part, *borrowed])

    @cached_property
    def lenders(self) -> Sequence[Lender]:
        """The memories whose records this project sees as well: those around it, and the user's."""
        return lenders.of(self.session, self.location)

    def lender_of(self, record: Record) -> Lender | None:
        return next((lender for lender in self.lenders if lender.name == record.origin), None)

    @cached_property
    def copies(self) -> unmerged.Copies:
        if not self.absent_records:
            return unmerged.NO_COPIES
        return unmerged.copies(self.tree, self.absent_records, self.record_survey, self.place)

    @cached_property
    def absent_records(self) -> Sequence[Trace]:
        return unmerged.absent(self.store, self.catalog)

    @cached_property
    def absent_completions(self) -> Sequence[Trace]:
        return traces.absent_completions(self.store, self.catalog)

    @cached_property
    def record_survey(self) -> Survey:
        return self._survey("records", self.absent_records)

    @property
    def grounds_of_copies(self) -> Mapping[str, Signature | None] | None:
        """The refs and other worktrees' files that decided `copies`. See `survey.grounds`."""
        return survey.grounds(self.viewer, "records") if self.copies is not unmerged.NO_COPIES else {}

    @cached_property
    def completion_survey(self) -> Survey:
        return self._survey("completions", self.absent_completions)

    @cached_property
    def horizon(self) -> str:
        """A record with a later time was written by a clock that ran ahead. It changes every five minutes."""
        end = (self.now.timestamp() // _CLOCK_SLACK + 2) * _CLOCK_SLACK
        return datetime.fromtimestamp(end, UTC).strftime("%Y-%m-%dT%H:%M:%SZ")

    def recency(self, record: Record) -> tuple[bool, str]:
        """A key that sorts the newest record last. One from the future would otherwise stay the newest."""
        return record.at <= self.horizon, record.at

    @cached_property
    def viewer(self) -> Viewer:
        return Viewer(self.session, self.tree, self.store, self.place)

    def unmerged_reopenings(self) -> list[Record]:
        if not unmerged.has_reopening(self.store, self.tree):
            return []
        return [record for record in self.copies.part.amendments if record.status == REOPENED]

    @cached_property
    def place(self) -> Place:
        return Place(str(self.location.top), git.branch(self.location), self.store.backend.clone)

    @cached_property
    def head(self) -> str:
        """The checked-out commit; empty if there is none."""
        return git.head(self.location)

    @cached_property
    def default_branch(self) -> str:
        return git.default_branch(self.location)

    @property
    def on_default_branch(self) -> bool:
        return self.place.branch == self.default_branch

    @cached_property
    def claims(self) -> Mapping[str, Claim]:
        """Every claim by item, lapsed or not, as it was when first asked for."""
        if not CLAIMS.keys(self.store):
            return {}
        return following.claims(self.store, self.catalog.renamed)

    def is_here(self, place: Place) -> bool:
        return (place.worktree, place.clone) == (self.place.worktree, self.place.clone)

    def held_by(self, agent: str) -> Claim | None:
        if not self.claims:
            return None
        claim = self.claims.get(ids.present(self.catalog.renamed, leases.issued_for(self.store, agent)))
        return claim if claim and claim.handle == agent else None

    def is_holder(self, claim: Claim, agent: str) -> bool:
        """Whether a call speaks for a claim: by its handle, or with none where that is unambiguous."""
        if agent or claim.taken_from:
            return agent == claim.handle
        if self.session.serving:
            return claim.handle in self.session.granted
        return claim.by_command and self.is_here(claim.place) and self.session.started_in(self.location)

    def with_caveats(self, record: Record) -> RecordWithCaveats:
        written_in = ""
        if not self.catalog.records.get(record.id):
            copy = unmerged.find(self.store, record.id)
            if copy:
                written_in = str(copy.place)
        outdated = citations.outdated(self.tree, self.records.cites_of(record))
        lender = self.lender_of(record) if record.origin else None
        if lender:
            outdated = lender.outdated(record)
        retired = self.records.successors.get(record.id) == ""
        disputes = self.records.disputes
        return RecordWithCaveats(
            record,
            written_in,
            outdated,
            retired,
            discarded=record.id in self.copies.discarded,
            corrects=disputes.get(record.id, ""),
            corrected_by=next((id for id, corrected in disputes.items() if corrected == record.id), ""),
        )

    def cite(self, names: Iterable[str], text: str = "") -> tuple[citations.Citation, ...]:
        """Citations for the `files` of a call. A bare path is tied to the lines that `text` speaks of."""
        return citations.cite(self.tree, names, text, self.session.working_folder())

    def path_of(self, name: str) -> str:
        """The path from the root for one of the `files` of a call. One outside the project stays as it is."""
        try:
            return citations.resolve(self.tree, name, self.session.working_folder())[0]
        except Refusal:
            return name

    def _survey(self, kind: str, absent: Sequence[Trace]) -> Survey:
        found = survey.take(self.viewer, kind, absent)
        self.news += found.news
        return found
