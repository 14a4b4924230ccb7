"""What a client may ask on the control socket. docs/messages.md describes the replies."""

from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from enose_daemon.messages import decode_map
from enose_daemon.types.errors import InputError

LONGEST_BUMP_SECONDS = 3600.0

Operator = Annotated[str | None, Field(max_length=100)]


class _Request(BaseModel):
    # A misspelt `id` must not acknowledge everything.
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)

    v: int = 1


class Status(_Request):
    command: Literal["status"]


class Since(_Request):
    command: Literal["since"]
    seq: int = Field(ge=0, lt=2**63)


class Readings(_Request):
    command: Literal["readings"]
    after: int = Field(0, ge=0, lt=2**63)


class NotifierReport(_Request):
    command: Literal["notifier"]
    name: str = Field(min_length=1, max_length=200)
    failure: str | None = Field(None, max_length=200)
    waiting: int = Field(0, ge=0)
    permanent: bool = False


class Ack(_Request):
    command: Literal["ack"]
    id: str | None = None
    operator: Operator = None


class Shelve(_Request):
    command: Literal["shelve"]
    id: str
    seconds: float
    operator: Operator = None


class Zero(_Request):
    command: Literal["zero"]


class Bump(_Request):
    command: Literal["bump"]
    analyte: str
    concentration: float | None = Field(None, gt=0)
    seconds: float = Field(300.0, gt=0, le=LONGEST_BUMP_SECONDS)


class Reload(_Request):
    command: Literal["reload"]


OpenToReaders = Status | Since | Readings | NotifierReport
Request = OpenToReaders | Ack | Shelve | Zero | Bump | Reload

_REQUEST: TypeAdapter[Request] = TypeAdapter(Annotated[Request, Field(discriminator="command")])


def parse_request(raw: bytes) -> Request:
    try:
        return _REQUEST.validate_python(decode_map(raw))
    except ValidationError as error:
        problem = error.errors()[0]
        key = problem["loc"][-1] if problem["loc"] else "command"
        raise InputError(f"{key!s:.40}: {problem['msg']:.200}") from None
    except ValueError as error:
        raise InputError(str(error)) from None
