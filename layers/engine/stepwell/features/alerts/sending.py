"""One attempt at telling an alert's receiver, and an operator's test of that."""

import logging
from dataclasses import dataclass

from stepwell.core.formats import Record, decode, encode
from stepwell.core.settings import Settings
from stepwell.features.alerts import layout
from stepwell.features.alerts.bodies import body_of, refusal_in
from stepwell.features.alerts.groups import Group, Reason
from stepwell.features.alerts.messages import ProcessAlert, TryAlert, for_lane
from stepwell.features.alerts.registry import Alerts, Registered
from stepwell.kernel.messages import Message
from stepwell.kernel.observer import Observer
from stepwell.kernel.outbox import Outbox
from stepwell.ports import Ports
from stepwell.ports.tasks import NotSent, Webhook, Webhooks

log = logging.getLogger("stepwell")


@dataclass(frozen=True)
class Sender:
    settings: Settings
    webhooks: Webhooks | None
    observer: Observer

    async def send(self, registered: Registered, group: Group) -> str | None:
        """Returns what went wrong, if anything did."""
        name, _, alert, _ = registered
        if self.webhooks is None:
            return "This engine calls no webhooks."
        body, document = body_of(alert.format, name, group, self.settings.callback_base), alert.document
        try:
            reply = await self.webhooks.post(Webhook(document["url"], document.get("secret")), group.id, body)
            error = refusal_in(alert.format, reply)
        except NotSent as failure:
            error = str(failure)
        if error:
            log.warning("The alert %r was not delivered: %r", name, error)
        self.observer.counted("alert_failures" if error else "alerts_sent")
        return error


class Trial(Record, frozen=True):
    id: str
    at: int
    error: str | None = None


@dataclass(frozen=True)
class Trials:
    """A test goes the way that alerts go, through a lane's worker. On the stack no other can make the call."""

    ports: Ports
    alerts: Alerts
    sender: Sender
    outbox: Outbox

    async def ask(self, name: str) -> str:
        """Returns the id that its outcome will have."""
        [message] = await self.outbox.send([for_lane(TryAlert(name, (await self.alerts.get(name)).id))])
        return message.id

    async def last(self, registered: Registered) -> Trial | None:
        body = await self.ports.store.get(layout.test(registered.id))
        return decode(body, Trial) if body else None

    async def make(self, message: Message[TryAlert]) -> None:
        if (registered := await self.alerts.find(message.body.name, message.body.alert)) is None:
            return
        name, id, alert, _ = registered
        now = self.ports.clock.now()
        error = await self.sender.send(registered, Group(Reason("test", alert.machine), now, id=message.id))
        await self.ports.store.put(layout.test(id), encode(Trial(message.id, now, error)))
        await self.outbox.send([for_lane(ProcessAlert(name, id))])  # It may have been deleted meanwhile.
