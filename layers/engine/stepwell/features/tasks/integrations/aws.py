"""One call to an AWS API: `aws-sdk:*`, and the optimised DynamoDB, SQS, SNS and EventBridge integrations."""

import uuid
from dataclasses import dataclass
from typing import Any

from botocore import xform_name
from botocore.exceptions import ClientError, ParamValidationError

from stepwell.core.calls import Call
from stepwell.features.tasks.account import Account, region_in, role_in
from stepwell.features.tasks.integrations.metadata import sdk_metadata
from stepwell.features.tasks.integrations.names import botocore_service, class_name, error_prefix, member_name
from stepwell.features.tasks.integrations.shapes import from_botocore, to_botocore
from stepwell.language.errors import TASK_FAILED, StatesError
from stepwell.language.resources import Integration
from stepwell.language.values import Json, as_text

# The reply to a HEAD has no body to name its error in.
_NOT_FOUND = {"HeadObject": "NoSuchKey", "HeadBucket": "NoSuchBucket"}
# The field that says what an action is on, which may be the ARN of something in another region.
_SUBJECTS = {"lambda": "FunctionName", "secretsmanager": "SecretId", "sns": "TopicArn"}


@dataclass(frozen=True)
class _Naming:
    prefix: str
    general: str
    """The name of any error that the service's model does not list."""


_OPTIMISED = {
    "dynamodb": _Naming("DynamoDB", "AmazonDynamoDB"),
    "events": _Naming("EventBridge", "AmazonEventBridge"),
    "sns": _Naming("SNS", "AmazonSNS"),
    "sqs": _Naming("SQS", "AmazonSQS"),
}


async def call_aws(account: Account, integration: Integration, call: Call) -> Json:
    return await account.run(lambda: _call(account, integration, call))


def _call(account: Account, integration: Integration, call: Call) -> Json:
    service = botocore_service(integration.service) if integration.sdk else integration.service
    if service is None:
        raise _unknown(call, f"its AWS SDK has no service named {integration.service}")
    model = account.model(service)
    operation = _operation(model, integration.action, call)
    naming = _Naming(*[error_prefix(model.service_id)] * 2) if integration.sdk else _OPTIMISED[service]
    request = _request(operation, call)
    region = region_in(request.get(_SUBJECTS[service])) if service in _SUBJECTS else None
    try:
        client = account.client(service, role_in(call.credentials), region=region)
        reply = getattr(client, xform_name(operation.name))(**request)
        shape, rename = operation.output_shape, member_name if integration.sdk else str
        result = from_botocore(shape, reply, rename, call.max_reply_bytes) if shape else {}
    except ClientError as error:
        raise _refusal(error, naming, is_sdk=integration.sdk) from None
    except ParamValidationError as error:  # The service would have refused it.
        raise StatesError(f"{naming.prefix}.{naming.general}Exception", str(error)) from None
    except StatesError:
        raise
    except Exception as error:  # botocore has code of its own for many services, which may raise anything.
        raise StatesError(f"{naming.prefix}.SdkClientException", f"{type(error).__name__}: {error}") from None
    if integration.sdk:
        return result
    if service != "events":
        return result | sdk_metadata(reply["ResponseMetadata"])
    if result.get("FailedEntryCount"):  # PutEvents answers 200 all the same.
        raise StatesError("EventBridge.FailedEntry", as_text(result))
    return result


def _operation(model: Any, action: str, call: Call) -> Any:
    name = next((name for name in model.operation_names if name.lower() == action.lower()), None)
    if name is None:
        raise _unknown(call, f"in its AWS SDK, {model.service_id} has no action named {action}")
    operation = model.operation_model(name)
    if operation.has_event_stream_input or operation.has_event_stream_output:
        raise _unknown(call, "the action is a stream of events")
    return operation


def _unknown(call: Call, reason: str) -> StatesError:
    return StatesError(TASK_FAILED, f"Stepwell cannot call {call.resource}: {reason}.")


def _request(operation: Any, call: Call) -> dict[str, Any]:
    if operation.input_shape is None:
        return {}
    # botocore would make these at random, and a call that is repeated after a crash would take effect again.
    token = str(uuid.uuid5(uuid.NAMESPACE_OID, f"{call.idempotency_key}-{call.attempt}"))
    given: dict[str, Any] = to_botocore(operation.input_shape, call.input)
    return dict.fromkeys(operation.idempotent_members, token) | given


def _refusal(error: ClientError, naming: _Naming, *, is_sdk: bool) -> StatesError:
    detail, metadata = error.response.get("Error", {}), error.response.get("ResponseMetadata", {})
    code, status = detail.get("Code"), metadata.get("HTTPStatusCode")
    if type(error) is not ClientError:  # botocore has a class for each error of the model.
        name = class_name(type(error).__name__) if is_sdk else type(error).__name__
    elif status == 404 and error.operation_name in _NOT_FOUND:
        name = _NOT_FOUND[error.operation_name]
    else:
        name = naming.general
    facts = f"Service: {naming.prefix}, Status Code: {status}, Error Code: {code}"
    cause = f"{detail.get('Message') or code} ({facts}, Request ID: {metadata.get('RequestId')})"
    return StatesError(f"{naming.prefix}.{name.removesuffix('Fault').removesuffix('Exception')}Exception", cause)
