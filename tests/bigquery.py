"""BigQuery's SQL without BigQuery: Google's analyser and reference evaluator, ZetaSQL, built for WebAssembly.

It runs queries that hold their own rows. It has no tables, and knows nothing of BigQuery's quotas.
"""

from datetime import date, timedelta
from functools import cache
from unittest.mock import patch

import wasmtime
from zetasql.core import wasm_client
from zetasql.core.exceptions import ServerError
from zetasql.wasi import get_wasm_path
from zetasql.wasi._pb2.zetasql.local_service import local_service_pb2 as service
from zetasql.wasi._pb2.zetasql.proto.options_pb2 import LanguageOptionsProto
from zetasql.wasi._pb2.zetasql.public import options_pb2 as options

from rulegen.engines.databases.database import Database
from rulegen.exports.sql import DIALECTS

# A few features that BigQuery has, and not all: ZetaSQL can parse much that BigQuery would refuse.
_FEATURES = (
    *("ANNOTATION_FRAMEWORK", "COLLATION_SUPPORT", "NUMERIC_TYPE", "CIVIL_TIME"),
    *("WITH_ON_SUBQUERY", "SELECT_STAR_EXCEPT_REPLACE", "IS_DISTINCT", "ADDITIONAL_STRING_FUNCTIONS"),
)
_LANGUAGE = LanguageOptionsProto(
    product_mode=options.PRODUCT_EXTERNAL,
    enabled_language_features=[options.LanguageFeature.Value(f"FEATURE_{name}") for name in _FEATURES],
)


class ZetaSQL(Database):
    dialect = DIALECTS["bigquery"]
    engine = name = "ZetaSQL"
    _failures = (ServerError,)

    def _batches(self, sql, size):
        request = service.EvaluateQueryRequest(sql=sql, registered_catalog_id=_catalog())
        request.options.language_options.CopyFrom(_LANGUAGE)
        response = _call("EvaluateQuery", request, service.EvaluateQueryResponse)
        yield [tuple(map(_value, row.cell)) for row in response.content.table_data.row]

    def close(self):
        pass

    def _refuse(self, *_):
        raise NotImplementedError("ZetaSQL only evaluates queries")

    _column_names = _execute = _begin = _commit = _roll_back = _refuse


def _value(cell):
    field = cell.WhichOneof("value")
    return date(1970, 1, 1) + timedelta(cell.date_value) if field == "date_value" else field and getattr(cell, field)


@cache
def _catalog():
    request = service.RegisterCatalogRequest()
    request.simple_catalog.builtin_function_options.language_options.CopyFrom(_LANGUAGE)
    return _call("RegisterCatalog", request, service.RegisterResponse).registered_id


def _call(method, request, response):
    return _client().call_grpc_func(f"ZetaSqlLocalService_{method}", request, response)


@cache
def _client():
    # Compiling the module takes most of a minute, so wasmtime is told to keep the result.
    config = wasmtime.Config()
    config.cache = True
    with patch.object(wasm_client, "Config", lambda: config):
        return wasm_client.WasmClient(get_wasm_path())
