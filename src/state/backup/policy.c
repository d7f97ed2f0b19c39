/* Reading a retention policy. Whatever could be a slip is refused, since a policy decides what is deleted. */
#include "postgres.h"

#include <math.h>

#include "utils/datetime.h"
#include "utils/fmgrprotos.h"

#include "document/spelling.h"
#include "state/backup/policy.h"
#include "value/sql_function.h"

const char *const keep_reason_names[KEEP_REASONS] = {
    [KEEP_LAST] = "last",     [KEEP_WITHIN] = "within", [KEEP_HOURLY] = "hourly",
    [KEEP_DAILY] = "daily",   [KEEP_WEEKLY] = "weekly", [KEEP_MONTHLY] = "monthly",
    [KEEP_YEARLY] = "yearly", [KEEP_BEST] = "best",     [KEEP_LATEST] = "latest",
    [KEEP_HELD] = "held",     [KEEP_NEEDED] = "needed", [KEEP_UNREPLACED] = "unreplaced",
};

#define RULE_COUNT (KEEP_BEST + 1)
#define MAX_AGE_CHARS 100

/* An age of this many days reaches back before every backup, and a shorter one cannot overflow. */
#define DAYS_FOR_EVER 2000000.0

static void
raise_faulty(const char *member, const char *expected, RawValue found)
{
    ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
            errmsg("%s must be %s, found %s", member, expected,
                   found.type == RAW_ABSENT ? "nothing" : describe_value(found)));
}

static const char *
member_named(const char *name)
{
    return psprintf("the policy's \"%s\"", name);
}

static void
require_known_members(RawValue object, const char *what, const Span *known, int count, const char *listing)
{
    RawCursor names;

    if (object.type != RAW_OBJECT)
        raise_faulty(what, "an object", object);
    names = raw_children(object);
    for (uint32 left = raw_count(object); left > 0; left--)
    {
        Span name = raw_text(raw_next(&names));
        const Span *meant;
        int i = 0;

        while (i < count && !span_equal(known[i], name))
            i++;
        if (i < count)
            continue;
        meant = nearest_name(name, known, count);
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("%s has the unknown member %s", what, text_quoted(name)),
                meant ? errhint("Did you mean %s?", text_quoted(*meant))
                      : errhint("It can have %s.", listing));
    }
}

static uint64
optional_count(RawValue object, const char *name)
{
    RawValue value = raw_field(object, name);
    uint64 count = 0;

    if (value.type != RAW_ABSENT &&
        (value.type != RAW_NUMBER || !numeric_to_u64(value, &count) || count == 0))
        raise_faulty(member_named(name), "an integer of 1 or more", value);
    return count;
}

/*
 * As the type interval reads it, but for what that takes as something shorter than was meant: a bare number
 * is seconds there, a unit without a number is ignored, and "m" is minutes, where other tools mean months.
 */
static bool
decode_age(char *text, struct pg_itm_in *parts)
{
    char buffer[MAX_AGE_CHARS + MAXDATEFIELDS + 1];
    char *fields[MAXDATEFIELDS];
    int types[MAXDATEFIELDS];
    int count;
    int kind;

    if (text[0] == 'P')
        return strchr("YMWDHS", text[strlen(text) - 1]) && DecodeISO8601Interval(text, &kind, parts) == 0;
    if (ParseDateTime(text, buffer, sizeof buffer, fields, types, MAXDATEFIELDS, &count) != 0)
        return false;
    for (int i = 0; i < count; i++)
        if (types[i] != DTK_TIME &&
            (types[i] == DTK_STRING || ++i == count || types[i] != DTK_STRING || strcmp(fields[i], "m") == 0))
            return false;
    return DecodeInterval(fields, types, count, INTERVAL_FULL_RANGE, &kind, parts) == 0 && kind == DTK_DELTA;
}

static const Interval *
optional_age(RawValue object, const char *name)
{
    RawValue value = raw_field(object, name);
    struct pg_itm_in parts = {0};
    Interval *age = palloc(sizeof *age);

    if (value.type == RAW_ABSENT)
        return NULL;
    if (value.type != RAW_STRING || value.len > MAX_AGE_CHARS ||
        !decode_age(pnstrdup(value.data, value.len), &parts) || itmin2interval(&parts, age) != 0 ||
        age->month < 0 || age->day < 0 || age->time < 0)
        raise_faulty(member_named(name), "an age with its unit, such as \"14 days\" or \"6 months\"", value);
    return age;
}

/* pg_tzset also takes POSIX rules, in which "UTC+2" is two hours behind UTC and any letters are a name. */
static pg_tz *
optional_timezone(RawValue policy)
{
    RawValue value = raw_field(policy, "timezone");
    const char *name = value.type == RAW_STRING ? pnstrdup(value.data, value.len) : NULL;
    pg_tz *zone = NULL;

    if (value.type == RAW_ABSENT)
        return pg_tzset("GMT");
    if (name && (strpbrk(name, "0123456789") == NULL || strncmp(name, "Etc/GMT", 7) == 0))
        zone = pg_tzset(name);
    if (zone == NULL || !pg_tz_acceptable(zone))
        raise_faulty(member_named("timezone"), "a zone's name, such as \"Europe/Berlin\"", value);
    return zone;
}

static void
parse_best(Policy *policy, RawValue best)
{
    const Span known[] = {span_of_cstring("tag"), span_of_cstring("lowest"), span_of_cstring("highest"),
                          span_of_cstring("wait")};
    RawValue tag = raw_field(best, "tag");
    uint64 lowest = optional_count(best, "lowest");
    uint64 highest = optional_count(best, "highest");

    require_known_members(best, member_named("best"), known, lengthof(known),
                          "tag, lowest, highest and wait");
    if (tag.type != RAW_STRING || tag.len == 0)
        raise_faulty(member_named("tag"), "the name of a tag", tag);
    if ((lowest == 0) == (highest == 0))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE),
                errmsg("the policy's \"best\" must have either \"lowest\" or \"highest\""));
    policy->counts[KEEP_BEST] = Max(lowest, highest);
    policy->best_tag = raw_text(tag);
    policy->best_is_lowest = lowest > 0;
    policy->best_wait = optional_age(best, "wait");
}

Policy
policy_parse(Datum jsonb)
{
    RawValue object = raw_of_jsonb(jsonb);
    Span known[RULE_COUNT + 1] = {[RULE_COUNT] = span_of_cstring("timezone")};
    Policy policy = {0};

    for (int rule = 0; rule < RULE_COUNT; rule++)
        known[rule] = span_of_cstring(keep_reason_names[rule]);
    require_known_members(object, "the policy", known, lengthof(known),
                          "last, within, hourly, daily, weekly, monthly, yearly, best and timezone");
    if (raw_count(object) == (raw_field(object, "timezone").type != RAW_ABSENT))
        ereport(ERROR, errcode(ERRCODE_INVALID_PARAMETER_VALUE), errmsg("the policy must have a rule"),
                errhint("An example is {\"within\": \"14 days\", \"monthly\": 12}."));

    for (int rule = 0; rule < KEEP_BEST; rule++)
        if (rule != KEEP_WITHIN)
            policy.counts[rule] = optional_count(object, keep_reason_names[rule]);
    policy.within = optional_age(object, "within");
    policy.timezone = optional_timezone(object);
    if (raw_field(object, "best").type != RAW_ABSENT)
        parse_best(&policy, raw_field(object, "best"));
    return policy;
}

TimestampTz
age_start(const Interval *age, TimestampTz now)
{
    double days =
        fabs((double) age->month) * 31 + fabs((double) age->day) + fabs((double) age->time) / USECS_PER_DAY;
    Timestamp by_calendar;

    if (days > DAYS_FOR_EVER)
        return DT_NOBEGIN;
    by_calendar = DatumGetTimestamp(
        DirectFunctionCall2(timestamp_mi_interval, TimestampGetDatum(now), PointerGetDatum(age)));
    return Min(by_calendar,
               now - age->time - ((int64) age->month * DAYS_PER_MONTH + age->day) * USECS_PER_DAY);
}
