"""Sending spans from a thread, and never waiting long for it. The SDK's own flush waits for as long as it takes."""

import logging
import math
import os
import threading
import time
from collections.abc import Callable, Sequence
from contextvars import ContextVar

from opentelemetry.exporter.otlp.proto.http.trace_exporter import OTLPSpanExporter
from opentelemetry.sdk.resources import SERVICE_NAME, OTELResourceDetector, Resource
from opentelemetry.sdk.trace import ReadableSpan
from opentelemetry.sdk.trace.export import BatchSpanProcessor, SpanExporter, SpanExportResult

log = logging.getLogger("stepwell")

# A flush gives up on a collector that has taken nothing for this long.
_PATIENCE_SECONDS = 1
# It gives up after this long even if the collector is still taking spans.
_LONGEST_FLUSH_SECONDS = 3
# After a failure no flush waits for this long, unless the collector takes spans again.
_REST_SECONDS = 60
# One step can end 250 states, and a busy process would soon overrun the SDK's 2,048.
_QUEUED_SPANS = 32_768

_on_failed_try = ContextVar[Callable[[str], None] | None]("on_failed_try", default=None)


def _divert(record: logging.LogRecord) -> bool:
    """The exporter tries again for ten seconds, and only its log tells at once that a try has failed."""
    if fail := _on_failed_try.get():
        fail(record.getMessage())
    return fail is None


logging.getLogger(OTLPSpanExporter.__module__).addFilter(_divert)


class Sender(SpanExporter):
    def __init__(self) -> None:
        is_named = SERVICE_NAME in OTELResourceDetector().detect().attributes
        self.resource = Resource.create({} if is_named else {SERVICE_NAME: "stepwell"})
        self._exporter = OTLPSpanExporter()
        self._changed = threading.Condition()
        self._failed_at = self._sent_at = -math.inf
        self._is_flushing = self._wants_flush = self._is_closed = False
        size = None if os.environ.get("OTEL_BSP_MAX_QUEUE_SIZE") else _QUEUED_SPANS
        self.processor = BatchSpanProcessor(self, max_queue_size=size)

    def export(self, spans: Sequence[ReadableSpan]) -> SpanExportResult:
        if self._is_closed:
            return SpanExportResult.FAILURE
        _on_failed_try.set(self._fail)
        result = self._exporter.export(spans)
        if result is SpanExportResult.SUCCESS:
            with self._changed:
                self._failed_at, self._sent_at = -math.inf, time.monotonic()
        else:
            self._fail("the collector did not take them")
        return result

    def shutdown(self) -> None:
        if not self._is_closed:
            self._is_closed = True
            self._exporter.shutdown()  # type: ignore[no-untyped-call]

    def flush(self) -> None:
        began = time.monotonic()
        with self._changed:
            self._wants_flush = True
            if not self._is_flushing:
                self._is_flushing = True
                threading.Thread(target=self._drain, daemon=True).start()
            while self._is_flushing and not self._is_resting():
                until = min(max(began, self._sent_at) + _PATIENCE_SECONDS, began + _LONGEST_FLUSH_SECONDS)
                if (left := until - time.monotonic()) > 0:
                    self._changed.wait(left)
                else:
                    self._fail("the collector is too slow")

    def close(self) -> None:
        self.flush()
        self.shutdown()
        threading.Thread(target=self.processor.shutdown, daemon=True).start()

    def _drain(self) -> None:
        while True:
            with self._changed:
                if not self._wants_flush:
                    self._is_flushing = False
                    self._changed.notify_all()
                    return
                self._wants_flush = False
            self.processor.force_flush()

    def _fail(self, why: str) -> None:
        with self._changed:
            if not (self._is_resting() or self._is_closed):
                self._failed_at = time.monotonic()
                log.warning("Spans may be lost: %s", why)
                self._changed.notify_all()

    def _is_resting(self) -> bool:
        return time.monotonic() < self._failed_at + _REST_SECONDS
