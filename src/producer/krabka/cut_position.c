/* Where partitions stand against a cut. */
#include "postgres.h"

#include "producer/krabka/cut.h"
#include "value/sql_function.h"

/* Takes the arguments (cut, topic, partition_id). */
static bool
find_offset(FunctionCallInfo fcinfo, int64 *offset)
{
    RawValue offsets = cut_valid_offsets(raw_of_jsonb(PG_GETARG_DATUM(0)));

    return cut_find_offset(raw_member(offsets, span_of_datum(PG_GETARG_DATUM(1))), PG_GETARG_INT32(2),
                           offset);
}

SQL_FUNCTION(ckpt_cut_offset)
{
    int64 offset;

    if (!find_offset(fcinfo, &offset))
        PG_RETURN_NULL();
    PG_RETURN_INT64(offset);
}

SQL_FUNCTION(ckpt_cut_reached)
{
    int64 offset;

    PG_RETURN_BOOL(!find_offset(fcinfo, &offset) || PG_GETARG_INT64(3) >= offset);
}

/* The rows of cut_lag. Those of cut_partitions are their first three columns. */
static Datum
return_partitions(FunctionCallInfo fcinfo, const Cut *cut, RawValue positions)
{
    result_begin(fcinfo);
    for (uint32 i = 0; i < cut->topic_count; i++)
    {
        const CutTopic *topic = &cut->topics[i];
        Span name = text_from_utf8(topic->name);
        NullableDatum name_column = some_span(name);
        RawValue partitions = raw_member(positions, name);

        for (uint32 j = topic->first; j < topic->first + topic->count; j++)
        {
            CutOffset at = cut->offsets[j];
            int64 next = 0;
            bool placed = cut_find_offset(partitions, at.partition, &next);

            RESULT_ADD(name_column, some(Int32GetDatum(at.partition)), some(Int64GetDatum(at.offset)),
                       placed ? some(Int64GetDatum(next)) : NONE,
                       placed ? some_u64(next >= at.offset ? 0 : (uint64) at.offset - (uint64) next) : NONE);
        }
    }
    PG_RETURN_VOID();
}

SQL_FUNCTION(ckpt_cut_partitions)
{
    Cut cut = cut_from_jsonb(raw_of_jsonb(PG_GETARG_DATUM(0)));

    return return_partitions(fcinfo, &cut, (RawValue){.type = RAW_ABSENT});
}

SQL_FUNCTION(ckpt_cut_lag)
{
    Cut cut = cut_from_jsonb(raw_of_jsonb(PG_GETARG_DATUM(0)));
    RawValue positions = raw_of_jsonb(PG_GETARG_DATUM(1));

    cut_require_positions(positions);
    return return_partitions(fcinfo, &cut, positions);
}
