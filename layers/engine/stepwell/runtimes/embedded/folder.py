"""What a data folder, or a database, remembers of the commands that have used it."""

from msgspec.structs import replace

from stepwell.adapters.sql.database import Database, DataError
from stepwell.adapters.sql.store import SqlStore
from stepwell.core.formats import NewerFormat, Record, decode
from stepwell.kernel.compare_and_swap import update
from stepwell.ports.store import Key

DEFAULT_RETENTION_DAYS = 30

_KEY = Key("folder", "settings")


class FolderSettings(Record, frozen=True):
    retention_days: float | None = None
    """0 is for ever. None if the data is the first release's, which did not record it."""
    command: str = ""
    """The last to use the folder. Its unfinished executions may need that command's functions."""
    is_served: bool = False
    """A server has used it, so its machines are published ones."""


class Folder:
    def __init__(self, store: SqlStore, settings: FolderSettings) -> None:
        self._store = store
        self.settings = settings

    @classmethod
    async def read(cls, database: Database) -> "Folder":
        """Raises `DataError`."""
        has_data = await database.read("SELECT 1 FROM rows LIMIT 1")  # First, in case another process is just starting.
        if body := await (store := SqlStore(database)).get(_KEY):
            try:
                return cls(store, decode(body, FolderSettings))
            except NewerFormat:
                raise DataError("The data has been used by a newer release of Stepwell. Use that release.") from None
        return cls(store, FolderSettings(None if has_data else DEFAULT_RETENTION_DAYS))

    async def remember(self, command: str, retention_days: float | None = None, *, serves: bool = False) -> None:
        """With no `retention_days`, those stay as they are. Raises `StorageFull`."""

        def change(stored: FolderSettings | None) -> FolderSettings:
            old = stored or self.settings
            days = old.retention_days if retention_days is None else retention_days
            return replace(old, command=command, retention_days=days, is_served=old.is_served or serves)

        self.settings = await update(self._store, _KEY, FolderSettings, change) or self.settings
