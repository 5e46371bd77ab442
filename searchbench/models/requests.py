"""Sends one request through either SDK and gives each failure a status. The SDKs retry and back off."""

import re
from collections.abc import Callable
from types import ModuleType
from typing import Any

from searchbench.core.errors import RunFailure
from searchbench.inputs.lenient_json import parse_json
from searchbench.models.messages import ContextOverflow, Reply
from searchbench.sandbox.secrets import without_secrets

_OVERFLOW = re.compile(r"context[ _](length|size|window|limit)|prompt is too long|too many tokens", re.I)
# A wrong key, address or quota says nothing of the system under test, so such a run can be retried.
_NOT_THE_MODELS_FAULT = (401, 402, 403, 404, 429)


def request(sdk: ModuleType, key_env: str, send: Callable[[], Any], read: Callable[[Any], Reply]) -> Reply:
    try:
        body = without_secrets(send().http_response.text, key_env)
    except sdk.APIStatusError as error:
        said = without_secrets(error.response.text, key_env)[:500]
        if error.status_code == 413 or (error.status_code != 429 and _OVERFLOW.search(said)):
            raise ContextOverflow(said) from None
        status = "infrastructure" if error.status_code in _NOT_THE_MODELS_FAULT else "model-error"
        raise RunFailure(status, f"the model's server answered {error.status_code}: {said}") from None
    except sdk.APIConnectionError as error:
        cause = without_secrets(str(error.__cause__ or error), key_env)
        raise RunFailure("infrastructure", f"no reply from the model's server: {cause}") from None
    try:
        return read(parse_json(body))
    except (ValueError, LookupError, TypeError, AttributeError):
        raise RunFailure("model-error", f"the model's server sent no usable reply: {body[:300]}") from None
