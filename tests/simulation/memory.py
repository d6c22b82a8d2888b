"""The ports in memory, with no faults of their own, and with what the checks need to see of them."""

import asyncio
from base64 import urlsafe_b64encode

from stepwell.adapters import memory
from stepwell.ports.queue import MAX_DELAY_SECONDS, DeadLetter


class MemoryStore(memory.MemoryStore):
    def __init__(self):
        super().__init__()
        self.created = []  # The keys that conditional puts made, in order.
        self.watchers = []  # Each is given the key and the body of every write.
        self.ttls = {}

    def until(self, expires):
        return _WithTtl(self, expires)

    async def lift(self, key):
        self.ttls.pop(key, None)

    async def put(self, key, body):
        await super().put(key, body)
        self.ttls.pop(key, None)

    async def delete(self, keys):
        await super().delete(keys)
        for key in keys:
            self.ttls.pop(key, None)

    async def put_if(self, key, body, expected):
        if expected is None and await self.get(key) is None:
            self.created.append(key)
        return await super().put_if(key, body, expected)

    def _write(self, key, body):
        super()._write(key, body)
        for watcher in self.watchers:
            watcher(key, body)


class _WithTtl:
    def __init__(self, store, expires):
        self._store, self._expires = store, expires

    async def put(self, key, body):
        await self._stamped(key, self._store.put(key, body))

    async def put_if(self, key, body, expected):
        writing = self._store.put_if(key, body, expected)
        return await (self._stamped(key, writing) if await self._store.get(key) == expected else writing)

    async def add_member(self, key, member):
        return await self._stamped(key, self._store.add_member(key, member))

    async def draw(self, key, slot, held):
        return await self._stamped(key, self._store.draw(key, slot, held))

    async def _stamped(self, key, writing):
        result = await writing
        self._store.ttls[key] = self._expires
        return result


class MemoryBlobs(memory.MemoryBlobs):
    async def put(self, name, content):
        await super().put(name, content)
        assert self.contents[name] == content, f"two contents for {name}"


class MemoryQueue:
    """Hands each message to `on_message`, which does the delivering."""

    def __init__(self, on_message):
        self.dead = {}
        self._on_message = on_message
        self.buried = 0
        self.neglected = set()  # Dead letters that no replay will clear.

    async def send(self, messages):
        for message in messages:
            assert 0 <= message.delay_seconds <= MAX_DELAY_SECONDS
            self._on_message(message)

    def bury(self, body):
        self.buried += 1
        self.dead[str(self.buried)] = body

    async def dead_letters(self, limit):
        return [DeadLetter(body, receipt) for receipt, body in self.dead.items()][:limit]

    async def add_dead_letter(self, body):
        self.bury(body)
        self.neglected.add(body)

    async def release(self, letter):
        pass

    async def discard(self, letter):
        self.dead.pop(letter.receipt, None)


class SeededEntropy:
    def __init__(self, random):
        self._random = random

    def token(self, size):
        return urlsafe_b64encode(self._random.randbytes(size)).decode().rstrip("=")


class NoSignals:
    def announce(self, execution):
        pass

    def watch(self, topic):
        return self

    async def wait(self, seconds):
        await asyncio.sleep(min(seconds, 1))
