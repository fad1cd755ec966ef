"""A cluster on loopback: a master, and two workers that each start an executor's JVM."""

import gzip
import sys
from urllib.parse import quote, urlencode

import pyarrow.fs
import pytest
from harness import RELEASE
from traces import chrome
from tracing_service import eventually

import vivace

pytestmark = pytest.mark.heavy

VALUES = """
SELECT name, dur, extract_arg(arg_set_id, 'args.a') AS a, extract_arg(arg_set_id, 'args.b') AS b,
       extract_arg(arg_set_id, 'args.c') AS c, extract_arg(arg_set_id, 'args.d') AS d,
       iif(name = 'one', x'ff', dur) AS e, NULL AS name
FROM slice"""
WIDE = 2**53 + 1


def one_slice(name, **args):
    return chrome(dict(ph="X", tid=1, name=name, ts=0, dur=2, args=args)).encode()


@pytest.fixture(scope="module")
def no_cloud():
    """The AWS library must not look for a machine's credentials, here or in an executor."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("no_proxy", "127.0.0.1")
        yield


@pytest.fixture(scope="module")
def bucket(no_cloud):
    """A folder's URL, with the way to its store in it; the same without; and a file system."""
    from server_backends import ACCESS_KEY, BUCKET, SECRET_KEY, Seaweed

    with Seaweed(actions=["Read", "List"]) as store:
        store.filer("runs/1.json", method="PUT", data=one_slice("one"))
        store.filer("runs/deep/2%20b.gz", method="PUT", data=gzip.compress(one_slice("two")))
        store.filer("runs/notes.txt", method="PUT", data=b"Not one of them\n")
        store.filer("runs/.hidden", method="PUT", data=b"Nor this\n")
        store.filer("runs-old/3.json", method="PUT", data=one_slice("three"))
        endpoint = f"127.0.0.1:{store.ports['s3.port']}"
        options = dict(endpoint_override=endpoint, scheme="http", region="us-east-1")
        url = f"s3://{ACCESS_KEY}:{quote(SECRET_KEY, safe='')}@{BUCKET}/runs?{urlencode(options)}"
        filesystem = pyarrow.fs.S3FileSystem(
            access_key=ACCESS_KEY, secret_key=SECRET_KEY, **options
        )
        yield url, f"s3://{BUCKET}/runs", filesystem


@pytest.fixture(scope="module")
def spark(no_cloud, tmp_path_factory):
    import pyspark
    from pyspark.sql import SparkSession

    folder = tmp_path_factory.mktemp("spark")
    # The workers keep their files under SPARK_HOME.
    (folder / "jars").symlink_to(f"{pyspark.__path__[0]}/jars")
    for name in "bin", "python":
        (folder / name).symlink_to(f"{pyspark.__path__[0]}/{name}")
    (folder / "RELEASE").touch()
    short_run = "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC"
    with pytest.MonkeyPatch.context() as patch:
        for name, value in {
            "SPARK_HOME": folder,
            "SPARK_LOCAL_IP": "127.0.0.1",
            "SPARK_LOCAL_HOSTNAME": "127.0.0.1",
            "SPARK_LOCAL_DIRS": folder,
            "SPARK_SCALA_VERSION": "2.13",
            "PYSPARK_PYTHON": sys.executable,
            "PYTHONPATH": RELEASE / "python",
            "PYTHONDONTWRITEBYTECODE": 1,
        }.items():
            patch.setenv(name, str(value))
        settings = {
            "spark.ui.enabled": "false",
            "spark.driver.host": "127.0.0.1",
            "spark.driver.extraJavaOptions": short_run,
            "spark.executor.extraJavaOptions": short_run,
            "spark.sql.warehouse.dir": str(folder / "warehouse"),
            "spark.sql.shuffle.partitions": "2",
            "spark.scheduler.minRegisteredResourcesRatio": "1",
            "spark.scheduler.maxRegisteredResourcesWaitingTime": "300s",
            "spark.cores.max": "2",
            "spark.network.timeout": "600s",
            "spark.python.authenticate.socketTimeout": "300s",
        }
        builder = SparkSession.builder.master("local-cluster[2,1,1024]").config(map=settings)
        with builder.getOrCreate() as session:
            yield session


@pytest.fixture
def query(spark, monkeypatch):
    """vivace.spark.query, in a driver that may read no trace."""
    import vivace.spark
    from vivace import _loading

    def load_only_the_empty_trace(trace, load=_loading.load):
        assert trace is _loading.EMPTY_TRACE
        return load(trace)

    monkeypatch.setattr(_loading, "load", load_only_the_empty_trace)
    return lambda *arguments, **options: vivace.spark.query(spark, *arguments, **options)


def executors_that_worked(spark):
    executors = spark.sparkContext._jsc.sc().statusStore().executorList(True)
    return sum(executors.apply(i).completedTasks() > 0 for i in range(executors.size()))


def test_a_folder_with_bad_files_among_its_traces(spark, query, startup, tmp_path):
    for number in range(12):
        (tmp_path / f"{number}.pftrace").write_bytes(startup)
    (tmp_path / "cut.pftrace").write_bytes(startup[:-3])
    (tmp_path / "notes.txt").write_text("Not one of them\n")
    with pytest.warns(vivace.TraceWarning) as caught:
        frame = query(tmp_path, "SELECT name, dur FROM slice WHERE name = 'fill'")
    cut, notes = (str(each.message) for each in caught if each.category is vivace.TraceWarning)
    assert "cut.pftrace" in cut and "truncated" in cut
    assert notes.startswith(f"skipped {tmp_path}/notes.txt: not a trace")

    for path in tmp_path.iterdir():
        path.unlink()  # each was loaded once, and its rows are kept
    assert frame.dtypes == [("name", "string"), ("dur", "bigint"), ("_path", "string")]
    totals = frame.selectExpr("count(distinct _path)", "sum(dur)").first()
    assert tuple(totals) == (13, 13 * 30_000_000)
    eventually(lambda: executors_that_worked(spark) == 2)  # the driver hears of them later


def test_traces_that_disagree_get_types_that_lose_nothing(query, tmp_path):
    (tmp_path / "1").write_bytes(one_slice("one", a=1, b=WIDE, c=3))
    (tmp_path / "2").write_bytes(one_slice("two", a=2.5, b=0.5, c="text", d=WIDE))
    frame = query(tmp_path, VALUES)
    assert frame.columns == ["name", "dur", "a", "b", "c", "d", "e", "name:2", "_path"]
    assert sorted(tuple(row)[:-1] for row in frame.collect()) == [
        ("one", 2000, 1.0, str(WIDE), "3", None, b"\xff", None),
        ("two", 2000, 2.5, "0.5", "text", WIDE, b"2000", None),
    ]
    frame.write.parquet(str(tmp_path / "stored"), compression="gzip")


def test_with_no_readable_trace_the_frame_is_empty_but_has_its_columns(query, tmp_path):
    problems = []
    frame = query([tmp_path / "absent"], "SELECT ts FROM slice", on_problem=problems.append)
    assert (frame.dtypes[0], frame.count()) == (("ts", "bigint"), 0)
    assert [(each.path, each.skipped) for each in problems] == [(f"{tmp_path}/absent", True)]


def test_mistakes_are_raised_before_any_job(query, trace):
    with pytest.raises(vivace.TraceProcessorException, match="no such table"):
        query(trace, "SELECT * FROM slise")
    with pytest.raises(vivace.TraceProcessorException, match="_path is kept"):
        query(trace, "SELECT 1 AS _PATH")
    with pytest.raises(TypeError, match="paths and URLs"):
        query([trace.read_bytes()], "SELECT 1")


def test_a_bucket(query, bucket):
    url, plain_url, _ = bucket
    problems = []
    frame = query(url, "SELECT name FROM slice", on_problem=problems.append)
    rows = [("one", f"{plain_url}/1.json"), ("two", f"{plain_url}/deep/2 b.gz")]
    assert sorted(map(tuple, frame.collect())) == rows
    assert [problem.path for problem in problems] == [f"{plain_url}/notes.txt"]


def test_a_bucket_without_spark(bucket):
    url, plain_url, filesystem = bucket
    places = [f"{plain_url}/", f"{plain_url}/absent"]
    *read, notes, absent = vivace.query_traces(
        places, "SELECT name FROM slice", filesystem=filesystem
    )
    assert [next(result.value).name for result in read] == ["one", "two"]
    assert "not a trace" in notes.error and f"{plain_url}/absent" in absent.error
    with pytest.raises(OSError) as refused:
        list(vivace.query_traces(url.replace("secret", "wrong"), "SELECT 1"))
    assert "wrong" not in str(refused.value)
