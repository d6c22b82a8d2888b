"""A distributed Map that reads its items from S3, and writes its results there."""

import gzip
import json

import pytest

from stepwell.features.tasks.items.s3 import CHUNK_ITEMS
from tests.support.asl import catch, chain, each, fail, passing

pytestmark = pytest.mark.anyio

WRITE = "arn:aws:states:::s3:putObject"


def reader(bucket, key, **config):
    where = {"Bucket": bucket, "Key": key}
    return {"Resource": "arn:aws:states:::s3:getObject", "Parameters": where, "ReaderConfig": config}


def lister(bucket, config=(), **where):
    where = {"Bucket": bucket, **where}
    return {"Resource": "arn:aws:states:::s3:listObjectsV2", "Parameters": where, "ReaderConfig": dict(config)}


def over(item_reader, processor=None, **fields):
    processor = (processor or chain(Item=passing())) | {"ProcessorConfig": {"Mode": "DISTRIBUTED"}}
    return each(processor, ItemReader=item_reader, **fields)


async def test_items_are_numbered_and_selected_across_chunks(local, aws):
    count = CHUNK_ITEMS + 5
    bucket = aws.bucket({"rows.csv": "sku\n" + "\n".join(f"A{number}" for number in range(count))})
    selector = {"at.$": "$$.Map.Item.Index", "sku.$": "$$.Map.Item.Value.sku", "shop.$": "$.shop"}
    result = await local.run(
        chain(over(reader(bucket, "rows.csv", InputType="CSV"), ItemSelector=selector)), {"shop": 7}
    )
    assert result.output == [{"at": number, "sku": f"A{number}", "shop": 7} for number in range(count)]


async def test_an_objects_members_are_items_as_they_are_in_a_states_input(local, aws):
    prices = {"A1": 12, "茶": {"b": [1]}}
    from_file = reader(aws.bucket({"k": json.dumps({"prices": prices})}), "k", InputType="JSON", ItemsPointer="/prices")
    state = over(from_file, ItemSelector={"sku.$": "$$.Map.Item.Key", "price.$": "$$.Map.Item.Value"})
    assert (await local.run(chain(state))).output == [{"sku": sku, "price": price} for sku, price in prices.items()]


@pytest.mark.parametrize("count", [3 * CHUNK_ITEMS, 5 * CHUNK_ITEMS + 1])
@pytest.mark.parametrize(
    "batcher",
    [
        {"MaxItemsPerBatch": 37},
        {"MaxItemsPerBatch": CHUNK_ITEMS},
        {"MaxItemsPerBatch": 2 * CHUNK_ITEMS + 50},
        {"MaxInputBytesPerBatch": 700, "BatchInput": {"shop": "tea"}},
        {"MaxInputBytesPerBatch": 5000, "MaxItemsPerBatch": 450},
    ],
)
async def test_batches_are_those_of_the_same_items_read_all_at_once(local, aws, count, batcher):
    items = [f"{number}{'x' * (number // 90)}" for number in range(count)]
    state = over(reader(aws.bucket({"items": json.dumps(items)}), "items", InputType="JSON"), ItemBatcher=batcher)
    streamed = (await local.run(chain(state))).output
    assert [item for batch in streamed for item in batch["Items"]] == items
    del state["ItemReader"]
    assert streamed == (await local.run(chain(state), items)).output


@pytest.mark.parametrize("most", [2, CHUNK_ITEMS, CHUNK_ITEMS + 1])
async def test_max_items_stops_short_of_a_fault_further_on(local, aws, most):
    bucket = aws.bucket({"lines": "".join(f"{number}\n" for number in range(most)) + "oops\n"})
    state = over(reader(bucket, "lines", InputType="JSONL", MaxItemsPath="$"), ItemBatcher={"MaxItemsPerBatch": 999})
    assert (await local.run(chain(state), most)).output == [{"Items": list(range(most))}]
    assert (await local.run(chain(state), most + 1)).error == "States.ItemReaderFailed"


async def test_a_listing_goes_through_all_its_pages(local, aws):
    bucket = aws.bucket({"in/a": "1", "in/b": "22", "in/茶 c": "333", "out/d": ""})
    listed = (await local.run(chain(over(lister(bucket, Prefix="in/", MaxKeys=2))))).output
    assert [(item["Key"], item["Size"]) for item in listed] == [("in/a", 1), ("in/b", 2), ("in/茶 c", 3)]
    head = aws.client("s3").head_object(Bucket=bucket, Key="in/a")
    modified = int(head["LastModified"].timestamp())
    assert listed[0] == {
        "Etag": head["ETag"],
        "Key": "in/a",
        "LastModified": modified,
        "Size": 1,
        "StorageClass": "STANDARD",
    }
    assert (await local.run(chain(over(lister(bucket, Prefix="none/"))))).output == []


async def test_the_rows_of_all_the_files_that_a_listing_or_a_manifest_names(local, aws):
    data = aws.bucket({"in/": "", "in/a.csv": "n\n1\n2\n", "in/b.csv.gz": gzip.compress(b"n\n3\n"), "bare": "1\n2\n3"})
    inventory = {"destinationBucket": f"arn:aws:s3:::{data}", "fileFormat": "CSV", "fileSchema": "n"}
    manifests = aws.bucket(
        {
            "athena": f"s3://{data}/in/a.csv\ns3://{data}/in/b.csv.gz\n",
            "inventory": json.dumps(inventory | {"files": [{"key": "bare"}]}),
        }
    )
    for item_reader in (
        lister(data, {"InputType": "CSV", "Transformation": "LOAD_AND_FLATTEN"}, Prefix="in/"),
        reader(manifests, "athena", InputType="CSV", ManifestType="ATHENA_DATA"),
        reader(manifests, "inventory", InputType="MANIFEST"),
        reader(manifests, "inventory", ManifestType="S3_INVENTORY"),
    ):
        assert (await local.run(chain(over(item_reader)))).output == [{"n": "1"}, {"n": "2"}, {"n": "3"}]


@pytest.mark.parametrize(
    ("key", "config", "cause"),
    [
        ("absent", {"InputType": "CSV"}, "/absent: An error occurred (NoSuchKey)"),
        (7, {"InputType": "CSV"}, "needs a Bucket and a Key, as text"),
        ("file", {}, "ReaderConfig has no InputType"),
        ("file", {"InputType": "PARQUET"}, "cannot read PARQUET"),
        ("file", {"InputType": "MANIFEST"}, "not the manifest.json of an S3 inventory"),
        ("file", {"InputType": "CSV", "ManifestType": "ATHENA_DATA"}, "line 1: an Athena manifest has"),
    ],
)
async def test_a_reader_that_fails_can_be_caught(local, aws, key, config, cause):
    state = over(reader(aws.bucket({"file": "[]"}), key, **config), Catch=catch("States.ItemReaderFailed", to="Mend"))
    assert cause in (await local.run(chain(state | {"End": True}, Mend=passing()))).output["Cause"]


@pytest.mark.parametrize("parameters", [{"SSECustomerKey": 5}, {"IfModifiedSince": 1e30}, {"self": 1}])
async def test_parameters_that_the_sdk_cannot_use_fail_the_reader(local, aws, parameters):
    item_reader = reader("shop", "file", InputType="JSON")
    item_reader["Parameters"] |= parameters
    result = await local.run(chain(over(item_reader)))
    assert result.error == "States.ItemReaderFailed"
    assert result.cause.startswith("s3://shop/file: the ItemReader's parameters cannot be used")


async def test_results_are_written_by_status_with_a_manifest(local, aws):
    bucket = aws.bucket({"items": "[1, 0, 2]"})
    check = {"Type": "Choice", "Choices": [{"Variable": "$", "NumericEquals": 0, "Next": "No"}], "Default": "Yes"}
    state = over(
        reader(bucket, "items", InputType="JSON"),
        chain(Check=check, No=fail(), Yes=passing()),
        ToleratedFailureCount=1,
        ResultWriter={"Resource": WRITE, "Parameters": {"Bucket": bucket, "Prefix": "results"}},
    )
    output = (await local.run(chain(state))).output
    manifest = json.loads(aws.read(bucket, output["ResultWriterDetails"]["Key"]))
    assert manifest["MapRunArn"] == output["MapRunArn"]
    [succeeded], [failed] = (manifest["ResultFiles"][status] for status in ("SUCCEEDED", "FAILED"))
    assert [each["Output"] for each in json.loads(aws.read(bucket, succeeded["Key"]))] == ["1", "2"]
    assert [(each["Input"], each["Error"]) for each in json.loads(aws.read(bucket, failed["Key"]))] == [("0", "Nope")]


async def test_a_writer_that_fails_says_where(local, aws):
    writer = {"Resource": WRITE, "Parameters": {"Bucket": "no-such-bucket"}}
    result = await local.run(
        chain(over(reader(aws.bucket({"items": "[1]"}), "items", InputType="JSON"), ResultWriter=writer))
    )
    assert result.error == "States.ResultWriterFailed"
    assert result.cause.startswith("s3://no-such-bucket/")
