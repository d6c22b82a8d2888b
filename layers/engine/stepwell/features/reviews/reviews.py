"""What reviewers do: list, claim and answer."""

from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from typing import NamedTuple

from msgspec.structs import replace

from stepwell.core.derived import Token
from stepwell.core.entries import Listening
from stepwell.core.events import Failure
from stepwell.core.reviews import Item, Vote, is_counted_in, item_of, result_of
from stepwell.features.reviews.guards import ReviewGuards, not_filed
from stepwell.features.reviews.queues import Claim, Filed, Filing, Queue, ReviewQueues, place_of
from stepwell.kernel.concurrency import each
from stepwell.kernel.errors import Conflict, Invalid, NotFound
from stepwell.kernel.names import check_queue_name
from stepwell.kernel.paging import Listing, cursor_at, position_of
from stepwell.kernel.records.payloads import Payloads
from stepwell.kernel.waits.callbacks import Callbacks, lost, over
from stepwell.kernel.waits.closings import How, closing_of
from stepwell.kernel.waits.token_state import TokenState
from stepwell.language.resources import Review
from stepwell.language.timestamps import format_timestamp
from stepwell.language.values import Json
from stepwell.ports.clock import Clock

CLAIM_SECONDS = 600
MAX_CLAIM_SECONDS = 86_400
MAX_COUNTED = 1000
# A page ends early rather than outgrow what a Lambda function may answer with.
_PAGE_BYTES = 1024 * 1024
_MAX_SCANS_FOR_A_PAGE = 5
_CHECKED_BEFORE_COUNTING = 10


class OpenReview(NamedTuple):
    id: str
    resource: Review
    execution: str
    machine: str
    state: str
    input: Json
    item: Item
    filing: Filing
    claim: Claim | None
    """Unless it has expired."""
    filed_at: int
    until: int | None


class Outcome(NamedTuple):
    how: How
    reviewers: tuple[str, ...] = ()
    choice: str | None = None
    error: str | None = None


class _Open(NamedTuple):
    token_state: TokenState
    resource: Review
    filed: Filed


def review_id(token: Token) -> str:
    """The token less its signature: it names the review, and gives no right to answer."""
    return f"{token.execution}_{token.strand}_{token.visit}_{token.since}"


@dataclass(frozen=True)
class Reviews:
    clock: Clock
    payloads: Payloads
    queues: ReviewQueues
    callbacks: Callbacks
    guards: ReviewGuards
    only: tuple[str, ...] = ()
    """If it names any queues, the others and their reviews seem not to exist."""

    async def page_of_queues(self, limit: int, cursor: str | None = None) -> Listing[Queue]:
        names = await self.queues.names(limit + 1, position_of(cursor), self.only)
        return Listing(await each(self._queue, names[:limit]), cursor_at(names[limit - 1]) if names[limit:] else None)

    async def page(self, queue: str | None, limit: int, cursor: str | None = None) -> Listing[OpenReview]:
        """Oldest first, of one queue or of all."""
        if queue is not None:
            check_queue_name(queue)
        names = [queue] if queue else self.only or await self.queues.all_names()
        found, after = await self._walk(list(filter(self._has, names)), limit, position_of(cursor))
        return Listing(await each(self._show, found), after and cursor_at(after))

    async def get(self, id: str) -> OpenReview:
        return await self._show(await self._require(id))

    async def behind(self, token: str) -> OpenReview | None:
        """The open review that a callback's token answers, if that is what it answers."""
        found = await self._find(await self.callbacks.resolve(token))
        return await self._show(found) if found else None

    async def outcome(self, id: str) -> Outcome:
        token_state = await self._resolve(id)
        if (closing := await closing_of(self.callbacks, token_state)) is None:
            raise Conflict("This review has not ended.")
        if (answer := closing.answer) is None:
            return Outcome(closing.how)
        result = answer.output and await self.payloads.read(token_state.record.run_id, answer.output)
        choice = result.get("choice") if isinstance(result, dict) else None
        error = answer.failure.error if answer.failure else None
        return Outcome(closing.how, answer.by, choice if isinstance(choice, str) else None, error)

    async def claim(self, id: str, reviewer: str, seconds: int = CLAIM_SECONDS, tab: str | None = None) -> OpenReview:
        """Keep other reviewers away for a while. The holder may claim again, for more time."""

        def claimed(filing: Filing) -> Filing:
            self._respect_claim(filing, reviewer)
            if any(vote.reviewer == reviewer for vote in filing.approvals):
                raise _approved_already(reviewer)
            if tab and (claim := self._claim_on(filing)) and claim.tab != tab:
                if claim.tab:
                    raise Conflict(f"{claim.reviewer} has this review open.")
                return filing  # To look at one's own review must not shorten the claim on it.
            return replace(filing, claim=Claim(reviewer, self.clock.now() + seconds * 1000, tab))

        return await self._change(id, claimed)

    async def release(self, id: str, reviewer: str, tab: str | None = None, *, anyones: bool = False) -> OpenReview:
        """A tab gives up only the claim that it made. Otherwise, with `anyones`, it need not be the reviewer's own."""

        def released(filing: Filing) -> Filing:
            if not (tab or anyones):
                self._respect_claim(filing, reviewer)
            claim = filing.claim
            is_own = claim is not None and (claim.tab == tab if tab else anyones or claim.reviewer == reviewer)
            return replace(filing, claim=None) if is_own else filing

        return await self._change(id, released)

    async def answer(self, id: str, reviewer: str, output: Json, failure: Failure | None = None) -> None:
        """With a result of the reviewer's own making, or an error."""
        token_state = await self._resolve(id)
        async with self._naming_the_winner(id):
            if found := await self._find(token_state):
                if (needed := found.resource.approvals) > 1:
                    raise Invalid(f"This review needs {needed} approvals, so answer with a `choice`.")
                if failure is None:
                    await self.guards.refuse_output_if_choices(token_state)
                self._respect_claim(found.filed.filing, reviewer)
            elif (token_state := await self._resolve(id)).is_open:
                raise not_filed()
            await self.callbacks.answer(token_state, output, failure, by=(reviewer,))

    async def choose(self, id: str, vote: Vote) -> int:
        """Returns how many more approvals the review needs."""
        async with self._naming_the_winner(id):
            return await self._choose(await self._resolve(id), vote, is_by_link=False)

    async def choose_by_link(self, token: str, vote: Vote) -> None:
        """Whoever holds the link is no known reviewer, so no claim binds them and they cannot be one of several."""
        token_state = await self.callbacks.resolve(token)
        await self.guards.refuse_link_if_several_approve(token_state)
        await self._choose(token_state, vote, is_by_link=True)

    async def _choose(self, token_state: TokenState, vote: Vote, *, is_by_link: bool) -> int:
        while found := await self._find(token_state):
            filing, needed = found.filed.filing, found.resource.approvals
            choices = (await self._show(found)).item.choices
            if vote.choice not in choices:
                offer = f"The choices are {', '.join(map(repr, choices))}" if choices else "Answer with an `output`"
                raise Invalid(f"{vote.choice!r} is not on offer. {offer}.")
            if filing.deciding:  # Its reviewer's request may have died before it reached the journal.
                await self._decide(token_state, (*filing.approvals, filing.deciding))
                break
            if vote in filing.approvals:
                return needed - len(filing.approvals)
            if any(earlier.reviewer == vote.reviewer for earlier in filing.approvals):
                raise _approved_already(vote.reviewer)
            if not is_by_link:
                self._respect_claim(filing, vote.reviewer)
            if needed == 1:
                await self._decide(token_state, (vote,))
                return 0
            if vote.choice != choices[0] or len(filing.approvals) + 1 == needed:
                # The row first, so that no approval can be taken after the result has been made up.
                await self.queues.change(found.filed, replace(filing, deciding=vote))
            else:
                await self.queues.change(found.filed, replace(filing, approvals=(*filing.approvals, vote), claim=None))
        await self._check_counted(await self.callbacks.resolve(str(token_state.token)), vote)
        return 0

    async def _decide(self, token_state: TokenState, votes: tuple[Vote, ...]) -> None:
        reviewers = tuple(vote.reviewer for vote in votes if vote.reviewer)
        await self.callbacks.answer(token_state, result_of(votes), None, by=reviewers)

    async def _check_counted(self, token_state: TokenState, vote: Vote) -> None:
        """For a vote that finds no row: it stands only if it is a repeat."""
        if token_state.is_open:
            raise not_filed() if await self.guards.review_at(token_state) else Invalid("This task offers no choices.")
        winner = await self.callbacks.closing_answer(token_state)
        if winner is None:
            raise over()
        if not (
            winner.output and is_counted_in(await self.payloads.read(token_state.record.run_id, winner.output), vote)
        ):
            raise lost()

    @asynccontextmanager
    async def _naming_the_winner(self, id: str) -> AsyncIterator[None]:
        """For callers with a key. A link's holder is not told who the reviewers are."""
        try:
            yield
        except Conflict:
            closing = await closing_of(self.callbacks, await self._resolve(id))
            if closing and closing.answer and closing.answer.by:
                raise Conflict(f"The answer of {', '.join(closing.answer.by)} came first, and stands.") from None
            raise

    async def _change(self, id: str, change: Callable[[Filing], Filing]) -> OpenReview:
        while True:
            found = await self._require(id)
            wanted = change(found.filed.filing)
            filed = found.filed if wanted == found.filed.filing else await self.queues.change(found.filed, wanted)
            if filed and filed.filing == wanted:
                return await self._show(found._replace(filed=filed))

    def _respect_claim(self, filing: Filing, reviewer: str | None) -> None:
        if (claim := self._claim_on(filing)) and not claim.tab and claim.reviewer != reviewer:
            raise Conflict(f"{claim.reviewer} has claimed this review until {format_timestamp(claim.until)}.")

    def _claim_on(self, filing: Filing) -> Claim | None:
        return filing.claim if filing.claim and filing.claim.until > self.clock.now() else None

    def _has(self, queue: str) -> bool:
        return not self.only or queue in self.only

    async def _resolve(self, id: str) -> TokenState:
        token_state = await self.callbacks.resolve_unsigned(id)
        review = await self.guards.review_at(token_state) if token_state else None
        if not (token_state and review and self._has(review.queue)):
            raise NotFound(f"There is no review with the id {id[:100]!r}.")
        return token_state

    async def _require(self, id: str) -> _Open:
        if found := await self._find(await self._resolve(id)):
            return found
        raise not_filed() if (await self._resolve(id)).is_open else over()

    async def _find(self, token_state: TokenState) -> _Open | None:
        token, record, head, _ = token_state
        if not (token_state.is_open and head.visit and (resource := await self.guards.review_at(token_state))):
            return None
        filed = await self.queues.get(place_of(resource.queue, record.run_id, token.strand, head.visit))
        return _Open(token_state, resource, filed) if filed else None

    async def _walk(self, queues: list[str], limit: int, after: str | None) -> tuple[list[_Open], str | None]:
        """The open reviews that follow `after`, and where to go on from. It removes the rows of those that ended."""
        found: list[_Open] = []
        size = 0
        for _ in range(_MAX_SCANS_FOR_A_PAGE):
            rows = await self.queues.oldest(queues, limit + 1, after)
            checked = list(zip(rows, await each(self._if_open, rows), strict=True))
            await self.queues.remove([row.key for row, review in checked if review is None])
            for row, review in checked:
                if review:
                    size += len(row.body) + row.filing.input.size
                    if len(found) == limit or (found and size > _PAGE_BYTES):
                        return found, after
                    found.append(review)
                after = row.key.sort
            if len(rows) <= limit:
                return found, None
        return found, after

    async def _if_open(self, filed: Filed) -> _Open | None:
        try:
            token_state = await self.callbacks.resolve(filed.filing.token)
        except NotFound:  # Its execution has expired.
            return None
        resource = await self.guards.review_at(token_state) if token_state.awaits_answer(filed.filing.answers) else None
        return _Open(token_state, resource, filed) if resource else None

    async def _queue(self, name: str) -> Queue:
        oldest, _ = await self._walk([name], _CHECKED_BEFORE_COUNTING, None)
        count = await self.queues.count(name, MAX_COUNTED + 1)
        visit = oldest[0].token_state.head.visit if oldest else None
        return Queue(name, min(count, MAX_COUNTED), count > MAX_COUNTED, visit.entered if visit else None)

    async def _show(self, found: _Open) -> OpenReview:
        (token, record, head, _), resource, (_, _, filing) = found
        assert head.visit is not None
        input = await self.payloads.read(record.run_id, filing.input)
        return OpenReview(
            id=review_id(token),
            resource=resource,
            execution=record.id,
            machine=record.machine,
            state=head.visit.state,
            input=input,
            item=item_of(input, head.visit.state, resource),
            filing=filing,
            claim=self._claim_on(filing),
            filed_at=head.visit.entered,
            until=head.wait.until if isinstance(head.wait, Listening) else None,
        )


def _approved_already(reviewer: str | None) -> Conflict:
    return Conflict(f"{reviewer} has approved this review already. It waits for another reviewer.")
