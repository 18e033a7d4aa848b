"""The words that need quotes as a name, in any of the dialects."""

_WORDS = """
access accessible account add all alter analyse analyze and anti any array as asc asensitive asof assert_rows_modified
asymmetric at audit authorization autoincrement backup before begin between bigint binary bit blob boolean both break
browse bulk by call cascade case cast change char character charset check checkpoint close cluster clustered coalesce
collate collation column column_value columns comment commit compress compute concurrently condition connect
connect_by_iscycle connect_by_isleaf connect_by_root connection constraint contains containstable continue convert
create cross cube cume_dist current current_catalog current_database current_date current_datetime current_path
current_role current_schema current_time current_timestamp current_user currval cursor database databases date day_hour
day_microsecond day_minute day_second dbcc dbtimezone deallocate dec decimal declare default deferrable define delayed
delete delete_domain_id dense_rank deny desc describe deterministic disk distinct distinctrow distributed div do
do_domain_ids double drop dual dump each else elseif empty enclosed end enum errlvl escape escaped except exclude
exclusive exec execute exists exit explain external extract false fetch file fillfactor filter first_value float float4
float8 following for force foreign freetext freetexttable freeze from full fulltext function generated get glob goto
grant graph_table greatest group grouping grouping__id grouping_id groups gscluster hash having high_priority holdlock
hour_microsecond hour_minute hour_second identified identity identity_insert identitycol if ignore ignore_domain_ids
ilike immediate in increment index infile initial initially inner inout insensitive insert install int int1 int2 int3
int4 int8 integer intersect interval into io_after_gtids io_before_gtids is isnull issue iterate join json_table key
keys kill label lag lambda last_value lateral lead leading least leave left level library like limit linear lineno lines
load localtime localtimestamp lock long longblob longtext lookup loop low_priority manual map master_demote_to_replica
master_demote_to_slave master_ssl_verify_server_cert match match_condition match_recognize maxextents maxvalue
mediumblob mediumint mediumtext merge middleint minus minute_microsecond minute_second mlslabel mod mode modifies modify
national natural nchar nested_table_id new nextval no no_write_to_binlog noaudit nocheck nocompress nonclustered none
normalize not nothing notnull nowait nth_value ntile null nullif nulls number numeric of off offline offset offsets oid
on online only open opendatasource openquery openrowset openxml optimize optimizer_costs option optionally or ora_rowscn
order organization out outer outfile over overlaps overlay page_checksum parallel parse_vcol_expr partition
partitioned_by pctfree percent percent_rank pivot pivot_longer pivot_wider placing plan portion position positional
preceding precision primary print prior privileges proc procedure proto public purge qualify raise raiserror range rank
raw read read_write reads readtext real reconfigure recursive ref_system_id references regexp release rename repeat
replace replication require resignal resource respect restore restrict return returning revert revoke right rlike
rollback rollup row row_number rowcount rowguidcol rowid rownum rows rule sample save schema schemas second_microsecond
securityaudit select semantickeyphrasetable semanticsimilaritydetailstable semanticsimilaritytable semi sensitive
separator serdeproperties session session_user sessiontimezone set setof sets setuser share show shutdown signal similar
size smallint some spatial specific sql sql_big_result sql_calc_found_rows sql_small_result sqlexception sqlstate
sqlwarning ssl start starting statistics stats_auto_recalc stats_persistent stats_sample_pages stored straight_join
stream struct substring successful summarize symmetric synonym sys_user sysdate system system_time system_user
systimestamp table tablesample terminated textsize then time timestamp tinyblob tinyint tinytext to top trailing tran
transaction treat trigger trim true truncate try_cast try_convert tsequal tuple uid unbounded uncache undo undrop union
unique unknown unlock unnest unpack unpivot unsigned update updatetext usage use user using utc_date utc_time
utc_timestamp validate values varbinary varchar varchar2 varcharacter variadic varying verbose view virtual waitfor when
whenever where while window with within write writetext xmlattributes xmlconcat xmlelement xmlexists xmlforest
xmlnamespaces xmlparse xmlpi xmlroot xmlserialize xmltable xor year_month zerofill
"""
RESERVED_WORDS = frozenset(_WORDS.split())
