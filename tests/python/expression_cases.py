"""Expressions, and edge values for them. Each runs on every combination of its columns."""

from dataclasses import dataclass


@dataclass
class Cases:
    columns: dict  # name: (type, values). A null is added to the values.
    expressions: list


def each(template, *choices):
    """Fills in each `{}` with each of its choices, in every combination."""
    if not choices:
        return [template]
    first = choices[0].split() if isinstance(choices[0], str) else choices[0]
    return [e for choice in first for e in each(template.replace("{}", choice, 1), *choices[1:])]


def words(text):
    return text.split()


def lines(text):
    return [line.strip() for line in text.strip().splitlines()]


INTS = [0, 1, -1, 2, 7, -7, 15, -25, 1000, 2**31 - 1, -(2**31)]
LONGS = [0, 3, -1, 2**31, 2**53 + 1, 2**63 - 1, -(2**63)]
DOUBLES = "0 -0.0 1 -1 0.5 -2.5 2.675 1.005 0.001 0.00099 1e7 9999999.5 1e-320 1e300 2147483647.9"
DOUBLES = [*DOUBLES.split(), "123456789.125", "4.9e-324", "NaN", "Infinity", "-Infinity"]
DECIMALS = words("0 0.05 -0.50 1 2.35 -2.35 7 99999999.99 -99999999.99")
WIDE = ["0", "0.000000000000000001", "-1.5", "3", "12345678901234567890.123456789012345678"]
WIDE += ["99999999999999999999.999999999999999999"]
ARITHMETIC = "+ - * / %"
COMPARISONS = "= == <> != < <= > >= <=>"
NUMBER_TYPES = "TINYINT SMALLINT INT BIGINT FLOAT DOUBLE DECIMAL(10,2) DECIMAL(38,10) DECIMAL(3,3)"
TEXTS = ["", " ", "a", "aaa", "a,b,,c", " a b ", "\u3000x\t", "2024-03-15", "Straße ǆx", "中文,字"]
TEXTS += ["e\u0301😀!", "ΟΔΟΣ İi", "o'neil mc-x", "a\nb\r\n", "100%_", "C:\\dir", "ﬁn ßa"]

NUMBERS_AS_TEXT = [
    *words("0 -0 +5 007 2.7 -2.5 .5 5. 1e3 1E-3 5e-3 5e-4 1e+2 1e400 0e99 0.9995 99999999.995"),
    *words("127 128 2147483648 9223372036854775807 9223372036854775808 1,000 1_000 0x1F 0x1p3"),
    *words("1d 1f 1L NaN nan -NaN inf -Infinity +INF infinit + - . e5 1e --1 +-1 t YES no False 2"),
    *["", " 12 ", "\t3\n", "1 2", "\u00a01", "0." + "0" * 50 + "1", "1" * 40],
]

TIMES_AS_TEXT = [
    *words("2024 2024-03 2024-3-1 2024-02-29 2023-02-29 2024-13-01 2024-00-10 24-03-01 20240301"),
    *words("2024/03/01 2024-03- 2024-03T 2024-03-01T 2024-03-01x 2024-003-01 +2024-03-01 x"),
    *words("0001-01-02 1582-10-10 1969-12-31T23:59:59.5 9999-12-30T23:59:59.999999 infinity"),
    *each("2024-03-01{}", [" ", " 8", " 8:5", "T08:05:07", " 24:00:00", " 08:05:60", "  08:05"]),
    *each("2024-03-01 {}", ["08:", "08:05:", "08:05+08:00", "08:05.5", "soon", "008:05:00"]),
    *each("2024-03-01 08:05:07{}", ". .1 .123456 .1234567 .9999999999 ,5"),
    *each("2024-03-01 23:05:07{}", "Z +08:00 -0330 +8 +08:00:30 +19:00 UTC GMT+8 .5Z PST x"),
    *each("2024-03-01 08:05:07 {}", "Asia/Shanghai +01:00 PM"),
    *["", " 2024-03-01\t", "2024-03-10 02:30:00", "2024-11-03 01:30:00", "2024 08:05"],
]

TIMES_IN_FORMATS = [
    *words("2024-03-01 2024-3-1 2024-02-30 02024-03-01 2024-03-011 20240301 240301 202403 2024061"),
    *words("01/03/2024 1/3/24 01Mar2024 01MAR2024 01March2024 2024年3月1日 20240301130507 08:05"),
    *each("2024-03-01 {}", "00:05:07 12:05:07 13:05:07 24:00:00 8:5:7 08:05"),
    *each("2024-03-01 08:05:07{}", ". .5 .123 .123456 .1234567 .123456789 .1234567891"),
    *each("2024-03-01T08:05:07{}", "Z z +08 +0800 +08:00 -00:30 +0000 +19:00"),
    *each("2024-03-01 {}", ["12:05 AM", "12:05 pm", "01:05 PM", "13:05 PM", "00:05 AM"]),
    *["", " 2024-03-01", "2024-03-10 02:30:00", "2024-11-03 01:30:00", "1969-12-31 23:59:59.5"],
]
INPUT_FORMATS = [
    *words("yyyy-MM-dd y-M-d yyyyMMdd yyMMdd yyyyMM yyyyDDD dd/MM/yyyy d/M/yy ddMMMyyyy"),
    *words("ddMMMMyyyy yyyy年M月d日 yyyyMMddHHmmss HH:mm yyyy-LL-dd"),
    *each("yyyy-MM-dd {}", "HH:mm:ss H:m:s kk:mm:ss HH:mm[:ss[.SSS]]"),
    *each("yyyy-MM-dd HH:mm:ss.{}", "S SSS SSSSSS SSSSSSS SSSSSSSSS"),
    *each("yyyy-MM-dd''T''HH:mm:ss{}", "X XX XXX x xxx Z"),
    *each("yyyy-MM-dd {}:mm a", "hh h KK HH"),
]
OUTPUT_FORMATS = [
    "y yy yyy yyyy M MM MMM MMMM L d dd D DDD E EEEE Q QQ",
    "H HH h hh K KK k kk a m mm s ss S SSS SSSSSS SSSSSSSSS",
    "X XX XXX x xx xxx Z ZZZ",
    "yyyy年M月[ ''at'' h ''o''''clock'']",
]
STEPS = "YEAR QUARTER month WEEK DAY HOUR MINUTE SECOND MILLISECOND"
DATES = words("1900-02-28 1969-12-31 2020-12-31 2021-01-03 2024-01-31 2024-02-29 2024-03-10")
TIMESTAMPS = [
    *["1883-11-18 11:00:00", "1969-12-31 23:59:59.5", "2024-01-31 00:00:00"],
    *["2024-02-29 12:00:00.000001", "2024-03-09 02:30:00", "2024-03-10 03:00:00.25"],
    *["2024-11-02 01:30:00", "2024-11-03 01:59:59", "2700-07-04 23:05:07.123456"],
]

PATTERNS = [
    *words(r"a \d+ ^a a$ ^$ . .* a* x? \s \S+ \w+ \bb [^,]+ [\w-.]+ [],] [:a:] , \| a|, (?i)A"),
    *words(r"(?m)^b (?m)a$ (?m)$ (?s)a.b b\Z b\z (a)\1 (?<=a), a(?!a) a{2} a+? a++a \Q%_\E"),
    *words(r"\p{L}+ \p{IsHan} \p{Alpha} \P{Punct} [\u4e00-\u9fa5] \x61 \0141 (?iu)ΟδΟ \\ \R \h"),
    "",
]
REGEX_TEXTS = [text for text in TEXTS if "😀" not in text] + ["a\u2028b", "a\vb", "a\n", "a|b"]

JSON_TEXTS = [
    '{"a":1,"b":{"c":"x\\ty","d":[1,2.50,1e2,null,true]},"e":null,"f g":"中\\u0001😀"}',
    '{"a":[{"b":1},{"b":"two"},{"c":3},{"b":null}], "b" : [ [1,2] , [3] ]}',
    '{"a":[{"b":"only"}],"b":{"c":{"d":"\\u001f\\/\\"😀"}}}',
    '{"a":12345678901234567890123,"b":{"c":-0.0,"d":1E-7}}',
    '{"a":null,"a":2,"a":3}',
    "{'a': 'it\\'s \"x\"'}",
    '{"a":"line\nbreak"} trailing',
    *['{"a":1,"b":tru}', '{"a":1', '[1,"x",null]', '"text"', "12", "null", "", "{}", '{"a":01}'],
]
JSON_PATHS = "$ $.a $.b $.b.c $.b.d $.b.d[1] $.b.d[3] $.b.d[9] $.e $.a[*].b $.a[*] $.a[0].b"
JSON_PATHS = [*JSON_PATHS.split(), "$.b[1][*]", "$[1]", "$[2]", "$.a.b", "$[''f g'']", "$.A"]

CASES = {
    "literals": Cases(
        {"n": ("int", [5])},
        lines(
            r"""
            1 + 2 * 3 - 4 / 8
            -2147483648
            2147483648
            9223372036854775808
            array(1Y, 2S)
            1L + 1.5F + 1D
            0.05 * 1.50BD
            .5e1
            'it''s' || "a ""b"" c" || r'\d' || '\_\%'
            `n` /* a remark */ + N -- another
            DATE '2024-03-01'
            TIMESTAMP '2024-03-01 08:05:07+08:00'
            - -n + +n
            n - -1
            1 | 2 & 4 + 1
            '1' || '2' + 3
            NOT n = 5 AND false OR ! false
            n = 5 = true
            n + 1 BETWEEN 2 AND 3 + 3 AND true
            n::STRING::DOUBLE
            CAST(NULL AS DATE)
            NULL + n
            NULL * 1.5
            coalesce(NULL, NULL, n)
            upper(NULL)
            CAST(NULL AS STRING) || 'a'
            get(array('a'), -1)
            year(NULL)
            to_date(NULL)
            CAST(n AS VARCHAR(10))
            array(string(n), string(int('1')), string(bigint(1.5)), string(double(n)))
            date('2024-03-01') < timestamp('2024-03-01 00:00:01') AND boolean(n)
            tinyint(n) + smallint(n) + float(n)
            rand() < 1 AND random() >= 0 AND length(uuid()) = 36
            current_date() = to_date(now()) AND current_date = date(current_timestamp)
            unix_timestamp() - unix_seconds(current_timestamp()) BETWEEN -1 AND 1
            to_date(to_timestamp('10:30')) = current_date()
            """
        ),
    ),
    "integers": Cases(
        {"i": ("int", INTS), "j": ("int", [0, -1, 2, -3]), "l": ("long", LONGS)},
        each("{} {} {}", "i l", f"{ARITHMETIC} DIV & |", "j l")
        + each("i {} l", COMPARISONS)
        + each("{}({}, {})", "mod pmod try_divide greatest least nullif nvl ifnull", "i l", "j")
        + each("{}({})", "- + ~ abs floor ceil ceiling round sign isnan", "i l")
        + each("round({}, {})", "i l", "-1 -3 2")
        + each("{}({} AS {})", "CAST TRY_CAST", "i l", f"{NUMBER_TYPES} STRING BOOLEAN")
        + each("CAST(j AS TINYINT) {} 127Y", f"{ARITHMETIC} DIV")
        + lines(
            """
            j <> 0 AND i / j > 1
            j = 0 OR l = 0 OR i % j = l % l
            CASE WHEN j = 0 THEN 0 ELSE i DIV j END
            CASE j WHEN 0 THEN 'zero' WHEN i THEN 'same' END
            if(j = 0, NULL, i / j)
            coalesce(j, i / j)
            nvl2(j, i, l)
            i IN (1, 2, NULL)
            i NOT IN (1, j, l)
            i + j IN (1, 2, 3, 4, 5, 6, 7, 8)
            i + j NOT IN (1, 2, 3, 4, 5, 6, 7, NULL)
            i NOT BETWEEN j AND l
            i IS DISTINCT FROM j
            i IS NOT DISTINCT FROM j
            i IS NULL OR isnull(j) OR NOT isnotnull(l)
            (i * j) + (i * j)
            i = '7'
            i > 1.5
            int(l) > 4
            try_cast(l AS INT) > 4
            tinyint(i) IN (1, 2)
            i + 1 > 5
            if(j > 0, TRY(string(i + 1)), 'x')
            coalesce(nullif(j, 2), TRY(i * 2))
            j > 0 AND TRY(i + 1) % 2 = 0
            TRY(CASE WHEN i > 0 THEN string(i DIV j) ELSE 'none' END)
            TRY(string(i + 1)) / j
            try_divide(i * 1.5, l) / j
            hash(i, l, tinyint(j), i > 0, NULL)
            """
        ),
    ),
    "booleans": Cases(
        {"p": ("boolean", [True, False]), "q": ("boolean", [True, False])},
        each("p {} q", "AND OR = <")
        + each("p IS {}", ["TRUE", "NOT TRUE", "FALSE", "NOT FALSE", "NOT NULL"])
        + each("CAST(p AS {})", "STRING INT DOUBLE DECIMAL(3,1)")
        + ["NOT p", "p = 'yes'", "concat(p, q)", "p AND 1 / int(q) > 0", "p OR 1 / int(q) > 0"],
    ),
    "doubles": Cases(
        {"x": ("double", DOUBLES), "y": ("double", words("0 -2 0.5 NaN Infinity"))},
        each("x {} {}", f"{ARITHMETIC} = < >=", "y 2 0.1")
        + each("float(x) {} {}", ARITHMETIC, "float(y) 3")
        + each("{}(x, y)", "pmod try_divide greatest least coalesce")
        + each("{}({})", "- abs floor ceil round sign signum sqrt isnan string", "x float(x)")
        + each("round({}, {})", "x float(x)", "2 -1 20")
        + each("{}(x AS {})", "CAST TRY_CAST", f"{NUMBER_TYPES} BOOLEAN")
        + ["x IN (0, 1, y)", "timestamp_seconds(y)", "to_timestamp(y + 0.25)"],
    ),
    "logarithms": Cases(
        {"x": ("double", DOUBLES), "y": ("double", words("0 1 -2 0.5 10 NaN Infinity"))},
        each("{}(x)", "exp ln log10 log2") + each("{}(y, x)", "pow power log"),
    ),
    "decimals": Cases(
        {"d": ("decimal(10,2)", DECIMALS), "w": ("decimal(38,18)", WIDE), "i": ("int", [3, -1])},
        each("{} {} {}", "d w", f"{ARITHMETIC} = <", ["d", "w", "i", "100", "0.3", "1e0", "'2'"])
        + each("{}(d, {})", "pmod try_divide greatest coalesce nullif", "w i 1.125")
        + each("{}({})", "floor ceil round sign", "d w")
        + each("{}({})", "- abs", ["d", "round(w, 9)"])  # Spark rounds these to 34 digits.
        + each("round({}, {})", "d w", "1 5 -1 -9")
        + each("{}({} AS {})", "CAST TRY_CAST", "d w", f"{NUMBER_TYPES} STRING BOOLEAN")
        + ["d DIV 0.3", "i / d", "string(d % 0.9)", "to_timestamp(d)", "d IN (1, 2.35)"],
    ),
    "numbers_as_text": Cases(
        {"s": ("string", NUMBERS_AS_TEXT)},
        each("{}(s AS {})", "CAST TRY_CAST", f"{NUMBER_TYPES} BOOLEAN")
        + ["s = 5", "s > 2.5", "s + 1", "s * 1.5", "s / 2", "abs(s)", "round(s, 1)"]
        + ["s IN (5, 7)", "coalesce(s, 0)", "substr('abcdefgh', s)"],
    ),
    "text": Cases(
        {"s": ("string", TEXTS)},
        each("{}(s)", "length len char_length character_length octet_length upper ucase lower")
        + each(
            "{}(s)", "lcase initcap trim ltrim rtrim btrim reverse ascii md5 sha sha1 crc32 hash"
        )
        + each("sha2(s, {})", "0 224 256 384 512 1")
        + each("s {} {}", ["LIKE", "NOT LIKE", "ILIKE"], r"'a%' '_' '%A_' '%\_' '%\%_' r'%\\%' s")
        + each("trim({} FROM s)", ["BOTH 'a '", "LEADING '中a'", "TRAILING 'a'", "'a'", "BOTH"])
        + lines(
            r"""
            s LIKE '%!%!_' ESCAPE '!'
            like(s, 'a%') OR ilike(s, 'STRA%')
            substring(s FROM 2 FOR 3) || substring(s FROM -2)
            position('b' IN s)
            translate(s, 'aa中,', 'XY😀')
            concat(s, 1, 2.50, 1e10, DATE '2024-03-01')
            s < 'a,'
            greatest(s, 'b')
            s IN ('a', '', ' ', 'aaa', 'x', 'y')
            """
        ),
    ),
    "text_and_counts": Cases(
        {
            "s": ("string", TEXTS),
            "m": ("int", [0, 1, 2, -1, -3, 11, -20]),
            "n": ("int", [0, 2, -1]),
        },
        each("{}(s, m)", "substr substring left right lpad rpad repeat")
        + each("{}(s, m, n)", "substr substring")
        + each("{}(s, m, {})", "lpad rpad", "'' '中x'")
        + each("{}(s, {}, m)", "substring_index split_part", "',' 'aa' ''")
        + each("{}({}, s, m)", "locate position", "'a' '' '字'")
        + each("{}(s, {})", "substr left right", "2147483647 -2147483648")
        + ["substr(s, m, 2147483647)", "split(s, ',', m)", "split(s, '', m)", "chr(m * 60)"]
        + ["char(65 + m)", "substr(20240315, m, 4)", "left(s, 2.9)"],
    ),
    "two_texts": Cases(
        {"s": ("string", TEXTS), "t": ("string", ["", "a", "aa", ",", " ", "文"])},
        each("{}(s, t)", "instr locate contains startswith endswith replace btrim concat")
        + ["replace(s, t, '<>')", "s || t", "concat_ws(t, s, NULL, 1)", "concat_ws('-', s, t)"]
        + ["find_in_set(t, s)", "hash(s, t)"]
        + ["concat_ws(t, split(s, ','), s, array(NULL, t))", "array_join(array(s, NULL, s), t)"],
    ),
    "patterns": Cases(
        {"s": ("string", REGEX_TEXTS), "p": ("string", PATTERNS)},
        ["s RLIKE p", "s NOT REGEXP p", "rlike(s, p) AND regexp(s, p) AND regexp_like(s, p)"]
        + ["regexp_extract(s, p, 0)", "regexp_extract_all(s, p, 0)", "split(s, p, -1)"]
        + ["regexp_replace(s, p, '<$0>')", "split(s, p, 2)"]
        + ["regexp_count(s, p)", "regexp_substr(s, p)"],
    ),
    "groups": Cases(
        {"s": ("string", ["abcdefghijk", "k=v&x=&y", "a:1,b:2:3,c", "b", "", "a:1,a:2"])},
        lines(
            r"""
            regexp_replace(s, '(a)(b)(c)(d)(e)(f)(g)(h)(i)(j)', '$10-$11-$1')
            regexp_replace(s, '(a)', '$10')
            regexp_replace(s, '(?<first>a)|(b)', r'${first}\$$2\\')
            regexp_extract(s, r'(\w)=(\w)?', 2)
            regexp_extract_all(s, r'(\w)=(\w)?', 2)
            split(s, ',')
            split(s, r'[:,]')[0]
            str_to_map(s)
            str_to_map(s, '&')
            str_to_map(s, '&', '=')['x']
            """
        ),
    ),
    "json": Cases({"s": ("string", JSON_TEXTS)}, each("get_json_object(s, '{}')", JSON_PATHS)),
    "nested": Cases(
        {
            "a": ("array<long>", [[], [3, None, 1, 3, None], [2]]),
            "r": ("struct<k:string,Deep:array<struct<z:long>>>", [{"k": "x", "Deep": [{"z": 1}]}]),
            "n": ("int", [0, 1, 2, -1, 4, -4]),
        },
        each("{}(a)", "size cardinality array_size array_min array_max sort_array array_distinct")
        + ["coalesce(a, array())", "size(array())"]
        + each("{}(a, n)", "element_at try_element_at get array_contains")
        + each("{}(map(1, 'x', 2, r.k), n)", "element_at try_element_at map_contains_key")
        + each("{}(map('x', n, r.k, 1.5))", "map_keys map_values size")
        + ["a[0]", "r.K", "r['k']", "r.deep.z", "r.Deep[0].z", "map('x', n).x", "array(n, 1.5)"]
        + ["named_struct('n', n, 'a', a)", "CAST(a AS ARRAY<STRING>)", "coalesce(a, array(n))"],
    ),
    "times_as_text": Cases(
        {"s": ("string", TIMES_AS_TEXT)},
        each("{}(s)", "to_date try_to_date to_timestamp try_to_timestamp unix_timestamp year hour")
        + each("{}(s AS {})", "CAST TRY_CAST", "DATE TIMESTAMP")
        + ["s < DATE '2024-03-01'", "s >= TIMESTAMP '2024-03-01 08:05:07'", "last_day(s)"]
        + ["date_format(s, 'yyyyMMdd HH')", "datediff(s, '2024-01-01')", "date_add(s, 1)"],
    ),
    "times_in_formats": Cases(
        {"s": ("string", TIMES_IN_FORMATS)},
        each("try_to_timestamp(s, '{}')", INPUT_FORMATS)
        + each("{}(s, 'yyyyMMdd')", "to_date try_to_date to_timestamp to_unix_timestamp")
        + ["unix_timestamp(s, 'yyyy-MM-dd HH:mm:ss.S')", "to_date(20240301, 'yyyyMMdd')"]
        + ["try_to_date(s, 'yyyy-MM-dd''T''HH:mm:ssXXX')"],
    ),
    "times": Cases(
        {"d": ("date", DATES), "t": ("timestamp", TIMESTAMPS), "n": ("int", [0, 1, -13])},
        each("{}({})", "year quarter month weekofyear day dayofmonth dayofyear last_day", "d t")
        + each("{}({})", "hour minute second to_date to_timestamp unix_timestamp string", "d t")
        + each("{}(t)", "unix_seconds unix_millis unix_micros bigint int double date")
        + each("extract({} FROM t)", "YEAR QUARTER MONTH WEEK DAY DOY DOW_ISO HOUR MINUTE")
        + each("{}({}, n)", "date_add dateadd date_sub add_months", "d t")
        + each("{}(t, d)", "datediff date_diff months_between greatest coalesce")
        + each("trunc({}, '{}')", "d t", "YEAR yy quarter MM month week")
        + each("date_trunc('{}', t)", "year QUARTER month week day dd hour minute second")
        + each("timestampadd({}, n, t)", STEPS)
        + each("timestampdiff({}, {})", STEPS, ["d, t", "t, TIMESTAMP '2024-03-31 00:00:00.1'"])
        + each("next_day(d, '{}')", "mo SUN Saturday")
        + each("date_format(t, '{}')", OUTPUT_FORMATS)
        + each("{}(t, '{}')", "from_utc_timestamp to_utc_timestamp", "America/New_York +05:30 PST")
        + each("{} {} INTERVAL {}", "d t", "+ -", ["1 DAY", "'1' MONTH", "-2 years", "36 HOURS"])
        + lines(
            """
            INTERVAL '1 week 90 minutes' + t
            t + INTERVAL 1 DAY -1 SECOND
            date_trunc('hour', t + INTERVAL 30 MINUTES)
            date_trunc('millisecond', t)
            date_part('month', d)
            hash(d, t)
            d + n
            d - n
            d < t
            d = '2024-02-29'
            t BETWEEN '2024-01-31' AND '2024-03-09 02:30:00'
            d IN ('2024-02-29', DATE '1969-12-31')
            to_date(t, 'yyyy')
            substr(t, 0, 10)
            make_date(year(d), n + 1, day(d))
            """
        ),
    ),
    "epochs": Cases(
        {"l": ("long", [0, -1, 1709280300, 1730615400, -2208988801, 253402214400])},
        each("{}(l)", "from_unixtime timestamp_seconds timestamp_millis timestamp_micros timestamp")
        + ["to_timestamp(l)", "from_unixtime(l, 'yyyyMMdd HH XXX')", "from_unixtime(l / 1000)"],
    ),
}

# What `cleave sql` adds to DuckDB, on one row of s, text, d, t and n.
IN_QUERIES = [
    *each("{}(s)", "initcap sha crc32 isnull isnotnull btrim"),
    *each("{}(s, 'a')", "nvl rlike regexp regexp_like startswith endswith btrim locate"),
    *each("{}({})", "unix_timestamp to_unix_timestamp to_date try_to_timestamp", "text d t"),
    *each("{}({}, n)", "date_add dateadd date_sub add_months", "text d t"),
    *each("{}({}, d)", "datediff date_diff months_between", "text d t"),
    *each("{}({}, 'MM')", "date_format trunc", "text d t"),
    *each("{}(n)", "from_unixtime timestamp_seconds timestamp_millis timestamp_micros signum"),
    *each("{}(t)", "unix_seconds unix_millis unix_micros"),
    *each("{}(t, 'Asia/Shanghai')", "from_utc_timestamp to_utc_timestamp"),
    *each("{}(split(s, ','))", "size array_size array_min array_max sort_array"),
    *each("{}(split(s, ','), n - 1)", "element_at try_element_at get"),
    *each("{}(str_to_map(s, ',', '='), 'b')", "element_at map_contains_key"),
    *each("{}(-7, n)", "pmod try_divide"),
    *["nvl2(NULL, 1, n)", "sha2(s, 512)", "substring_index(s, '=', -1)", "s RLIKE 'b=[0-9]'"],
    *["size(str_to_map(s))", "array_join(split(s, ','), ';')", "rand() < 1", "try_to_date(s)"],
    *["""get_json_object('{"a":[1,"x"]}', '$.a[1]')""", "date_add('2024-02-28', 2)"],
    *["unix_timestamp('01/03/2024', 'dd/MM/yyyy')", "from_unixtime(n, 'yyyy HH')"],
    *["from_unixtime(1709280300999 / 1000)", "substring_index(s, '=', 1.9)", "next_day(d, 'TU')"],
    *["find_in_set('b=2', s)", "regexp_count(s, '=')", "regexp_substr(s, 'b.*')"],
]
