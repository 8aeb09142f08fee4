# ruff: noqa: E501
"""Lines in the layouts of many programs, each with some fields of its first record."""

JAVA = {"level": "ERROR", "logger": "com.example.Users", "message": "login failed"}
TIME = "2024-03-15 14:22:08"
TRACE = "4bf92f3577b34da6a3ce929d0e0e4736"

SAMPLES = {
    "brackets": (
        """[2024-03-15 14:22:08,123] ERROR com.example.Users - login failed
[2024-03-15 14:22:09,001] INFO  com.example.db.Pool - opened 3 - of 5""",
        {**JAVA, "timestamp": f"{TIME}.123000", "thread": None},
    ),
    "log4j": (
        """2024-03-15 14:22:08,123 [http-nio-8080-exec-1] ERROR com.example.Users - login failed
2024-03-15 14:22:09,001 [Signal Dispatcher] INFO  com.example.Pool - opened""",
        {**JAVA, "thread": "http-nio-8080-exec-1"},
    ),
    "thread_after_level": (
        """2024-03-15 14:22:08,123 ERROR [Request handler 3 on 8080] com.example.Users: login failed
2024-03-15 14:22:09,001 INFO [main] com.example.Pool: opened: 3""",
        {**JAVA, "thread": "Request handler 3 on 8080"},
    ),
    "bare_thread": (
        """2024-03-15 14:22:08.123 ERROR pool-1-thread-2 com.example.Users - login failed
2024-03-15 14:22:09.001 INFO main com.example.Pool - opened""",
        {**JAVA, "thread": "pool-1-thread-2"},
    ),
    "trace_in_brackets": (
        f"""2024-03-15 14:22:08.123 [exec-1] [{TRACE}] ERROR com.example.Users - login failed
2024-03-15 14:22:09.001 [main] [] INFO  com.example.Pool - opened""",
        {**JAVA, "thread": "exec-1", "trace_id": TRACE},
    ),
    "keyed_trace": (
        """2024-03-15 14:22:08.123 ERROR [exec-1] [traceId=t-17] com.example.Users - login failed
2024-03-15 14:22:09.001 INFO  [main] com.example.Pool - opened""",
        {**JAVA, "thread": "exec-1", "trace_id": "t-17"},
    ),
    "keyed_word": (
        """2024-03-15 14:22:08.123 ERROR [exec-1] trace_id=t-17 com.example.Users - login failed
2024-03-15 14:22:09.001 INFO  [main] trace_id= com.example.Pool - opened""",
        {**JAVA, "thread": "exec-1", "trace_id": "t-17"},
    ),
    "trace_after_logger": (
        """2024-03-15 14:22:08.123 [exec-1] ERROR com.example.Users [traceId=ab, user=7] - login failed
2024-03-15 14:22:09.001 [main] INFO  com.example.Pool [traceId=, user=] - opened""",
        {**JAVA, "trace_id": "ab", "context": "traceId=ab, user=7"},
    ),
    "trace_in_message": (
        """2024-03-15 14:22:08 ERROR com.example.Users - failed (traceId=ab12, errorCode=E7) took=1.5s
2024-03-15 14:22:09 INFO com.example.Pool - opened""",
        {"trace_id": "ab12", "error_code": "E7", "duration_ms": 1500.0},
    ),
    "spring_boot": (
        """2024-03-15 14:22:08.123 ERROR 4711 --- [nio-8080-exec-1] com.example.Users       : login failed
2024-03-15 14:22:09.001  INFO 4711 --- [           main] o.a.c.c.C.[Tomcat].[localhost].[/] : up""",
        {**JAVA, "thread": "nio-8080-exec-1", "pid": 4711},
    ),
    "spring_boot_3": (
        f"""2024-03-15T14:22:08.123+01:00 ERROR 1 --- [shop] [nio-8080-exec-1] [{TRACE}-00f067aa0ba902b7] com.example.Users  : login failed
2024-03-15T14:22:09.001+01:00  INFO 1 --- [shop] [           main] [                ] com.example.Pool   : up""",
        {
            **JAVA,
            "timestamp": "2024-03-15 13:22:08.123000+00:00",
            "service": "shop",
            "trace_id": TRACE,
        },
    ),
    "sleuth": (
        """2024-03-15 14:22:08.123 ERROR [shop,2485ec27856c56f4,00f067aa0ba902b7] 68058 --- [nio-8081-exec-1] com.example.Users : login failed
2024-03-15 14:22:09.001  INFO [shop,,] 68058 --- [           main] com.example.Pool  : up""",
        {**JAVA, "trace_id": "2485ec27856c56f4", "thread": "nio-8081-exec-1", "pid": 68058},
    ),
    "zookeeper": (
        """2024-03-15 14:22:08,123 - WARN  [Peer[myid=2]/10.0.0.7:2181:Users@42] - login failed: 3
2024-03-15 14:22:09,001 - INFO  [/10.0.0.8:2181:Pool@7] - opened the pool""",
        {"level": "WARN", "message": "login failed: 3"},
    ),
    "spark": (
        """24/03/15 14:22:08 ERROR TaskSetManager: Task 0 failed
24/03/15 14:22:09 INFO shop.Pool: Opened 3""",
        {"timestamp": TIME, "level": "ERROR", "logger": "TaskSetManager"},
    ),
    "kafka": (
        """[2024-03-15 14:22:08,123] WARN [Controller id=0] Lost broker (kafka.controller.Controller)
[2024-03-15 14:22:09,001] INFO Starting log flusher (kafka.log.LogManager)
[2024-03-15 14:22:09,002] INFO Loaded 3 logs (kafka.log.LogManager)""",
        {"level": "WARN"},
    ),
    "elasticsearch": (
        """[2024-03-15T14:22:08,123][WARN ][o.e.c.r.Monitor    ] [node-1] disk is low
[2024-03-15T14:22:09,001][DEBUG][o.e.n.Node         ] [node-1] started""",
        {"level": "WARN", "logger": "o.e.c.r.Monitor", "message": "disk is low"},
    ),
    "cassandra": (
        """ERROR [CompactionExecutor:1] 2024-03-15 14:22:08,123 Daemon.java:581 - login failed
INFO  [main] 2024-03-15 14:22:09,001 Config.java:96 - loaded""",
        {
            "timestamp": f"{TIME}.123000",
            "thread": "CompactionExecutor:1",
            "caller": "Daemon.java:581",
        },
    ),
    "tomcat": (
        """15-Mar-2024 14:22:08.123 SEVERE [main] org.apache.catalina.Server.start Failed to start
15-Mar-2024 14:22:09.001 INFO [main] org.apache.coyote.Protocol.init Initializing""",
        {"timestamp": f"{TIME}.123000", "level": "SEVERE", "message": "Failed to start"},
    ),
    "wildfly": (
        """2024-03-15 14:22:08,123 ERROR [com.example.Users] (default task-1) login failed
2024-03-15 14:22:09,001 INFO  [org.jboss.as] (Controller Boot Thread) started""",
        {**JAVA, "thread": "default task-1"},
    ),
    "java_util_logging": (
        """Mar 15, 2024 2:22:08 PM com.example.Users login
SEVERE: login failed
Mar 15, 2024 2:22:09 PM com.example.Pool open
INFO: opened""",
        {**JAVA, "timestamp": TIME, "level": "SEVERE", "method": "login"},
    ),
    "python": (
        """2024-03-15 14:22:08,123 - shop - WARNING - stock is low - 3 left
2024-03-15 14:22:09,001 - root - INFO - started""",
        {"level": "WARN", "logger": "shop", "message": "stock is low - 3 left"},
    ),
    "python_default": (
        """WARNING:root:job of 2024-03-15 14:22:08 is late: retrying
INFO:shop.db:connected""",
        {"timestamp": None, "level": "WARN", "logger": "root"},
    ),
    "loguru": (
        """2024-03-15 14:22:08.123 | ERROR    | shop.users:login:42 - login failed
2024-03-15 14:22:09.001 | SUCCESS  | __main__:<module>:7 - done""",
        {"level": "ERROR", "logger": "shop.users:login:42", "message": "login failed"},
    ),
    "celery": (
        """[2024-03-15 14:22:08,123: WARNING/ForkPoolWorker-1] login failed
[2024-03-15 14:22:09,001: INFO/MainProcess] Task received""",
        {"level": "WARN", "message": "login failed"},
    ),
    "airflow": (
        """[2024-03-15T14:22:08.123+0000] {taskinstance.py:1937} ERROR - login failed
[2024-03-15T14:22:09.001+0000] {runner.py:57} INFO - Started""",
        {"level": "ERROR", "caller": "taskinstance.py:1937", "message": "login failed"},
    ),
    "gunicorn": (
        """[2024-03-15 14:22:08 +0000] [17] [CRITICAL] WORKER TIMEOUT (pid:21)
[2024-03-15 14:22:09 +0000] [22] [INFO] Booting worker""",
        {"timestamp": f"{TIME}+00:00", "level": "CRITICAL", "pid": 17},
    ),
    "oslo": (
        """2024-03-15 14:22:08.008 4711 WARNING shop.api.server [req-0a1b2c3d-0000-4000-8000-00000000abcd ann shop - - -] login failed
2024-03-15 14:22:09.500 4712 INFO shop.pool [-] opened""",
        {
            "level": "WARN",
            "logger": "shop.api.server",
            "trace_id": "req-0a1b2c3d-0000-4000-8000-00000000abcd",
        },
    ),
    "go": (
        """2024/03/15 14:22:08 main.go:42: login failed
2024/03/15 14:22:09 db.go:7: opened""",
        {"timestamp": TIME, "level": None, "caller": "main.go:42", "message": "login failed"},
    ),
    "glog": (
        """E0315 14:22:08.123456    4711 users.go:42] login failed
I0315 14:22:09.000001       1 pool.go:7] opened""",
        {
            "timestamp": f"{TIME}.123456",
            "level": "ERROR",
            "caller": "users.go:42",
            "message": "login failed",
        },
    ),
    "zap": (
        """2024-03-15T14:22:08.123Z\terror\tshop/users.go:42\tlogin failed\t{"user": 7}
2024-03-15T14:22:09.001Z\tinfo\tshop/pool.go:7\tpool opened\t{"size": 3}""",
        {"level": "ERROR", "caller": "shop/users.go:42", "message": 'login failed\t{"user": 7}'},
    ),
    "rust": (
        """[2024-03-15T14:22:08Z ERROR shop::users] login failed
[2024-03-15T14:22:09Z INFO  shop::db] opened""",
        {"level": "ERROR", "logger": "shop::users", "message": "login failed"},
    ),
    "tracing": (
        """2024-03-15T14:22:08.123456789Z ERROR shop::users: login failed
2024-03-15T14:22:09.000000001Z  INFO shop::db: opened""",
        {"timestamp": f"{TIME}.123456+00:00", "logger": "shop::users", "message": "login failed"},
    ),
    "ruby": (
        """E, [2024-03-15T14:22:08.123456 #4711] ERROR -- : login failed
I, [2024-03-15T14:22:09.000001 #4711]  INFO -- : opened""",
        {"level": "ERROR", "pid": 4711, "message": "login failed"},
    ),
    "monolog": (
        """[2024-03-15 14:22:08] production.ERROR: login failed
[2024-03-15 14:22:09] production.INFO: opened""",
        {"level": "ERROR", "logger": "production", "message": "login failed"},
    ),
    "serilog": (
        """2024-03-15 14:22:08.123 +01:00 [ERR] Login failed
2024-03-15 14:22:09.001 +01:00 [INF] Opened the pool""",
        {
            "timestamp": "2024-03-15 13:22:08.123000+00:00",
            "level": "ERROR",
            "message": "Login failed",
        },
    ),
    "nlog": (
        """2024-03-15 14:22:08.1234|ERROR|com.example.Users|login failed
2024-03-15 14:22:09.0010|INFO|com.example.Pool|opened the pool""",
        JAVA,
    ),
    "postgres": (
        """2024-03-15 14:22:08.123 UTC [77] shop@orders ERROR:  no such table
2024-03-15 14:22:08.123 UTC [77] shop@orders STATEMENT:  select 1
2024-03-15 14:22:09.001 UTC [1] LOG:  checkpoint starting
2024-03-15 14:22:10.001 UTC [1] LOG:  checkpoint complete""",
        {
            "timestamp": f"{TIME}.123000+00:00",
            "level": "ERROR",
            "pid": 77,
            "message": "no such table",
        },
    ),
    "mysql": (
        """2024-03-15T14:22:08.123456Z 0 [Warning] [MY-010068] [Server] CA is self signed.
2024-03-15T14:22:09.000001Z 0 [System] [MY-010931] [Server] ready for connections.
2024-03-15T14:22:10.000001Z 8 [Note] [MY-010914] [InnoDB] Aborted connection""",
        {"level": "WARN", "message": "CA is self signed."},
    ),
    "apache_error": (
        """[Fri Mar 15 14:22:08.123456 2024] [core:error] [pid 35708:tid 4328] [client 10.0.0.7:5120] no such file
[Fri Mar 15 14:22:09.000001 2024] [mpm_event:notice] [pid 1:tid 1] resuming""",
        {
            "timestamp": f"{TIME}.123456",
            "level": "ERROR",
            "client": "10.0.0.7:5120",
            "message": "no such file",
        },
    ),
    "apache_error_code": (
        """[Fri Mar 15 14:22:08.123456 2024] [core:error] [pid 7:tid 9] [client 10.0.0.7:5120] AH00126: bad path
[Fri Mar 15 14:22:09.000001 2024] [core:info] [pid 7:tid 9] [client 10.0.0.8:5121] AH00128: no file""",
        {"level": "ERROR", "thread": None, "field_1": "core", "message": "bad path"},
    ),
    "nginx_error": (
        """2024/03/15 14:22:08 [error] 29#30: *5 open() failed
2024/03/15 14:22:09 [notice] 1#1: start worker""",
        {"level": "ERROR", "pid": 29, "message": "*5 open() failed"},
    ),
    "common_access": (
        """10.0.0.7 - frank [15/Mar/2024:14:22:08 -0700] "GET /error HTTP/1.0" 200 2326
::1 - - [15/Mar/2024:14:22:09 -0700] "POST /b HTTP/1.1" 304 -""",
        {
            "timestamp": "2024-03-15 21:22:08+00:00",
            "level": None,
            "client": "10.0.0.7",
            "user": "frank",
            "method": "GET",
            "path": "/error",
            "status": 200,
            "bytes": 2326,
        },
    ),
    "combined_access": (
        """10.0.0.7 - - [15/Mar/2024:14:22:08 +0000] "GET /a?b=c HTTP/2.0" 502 17 "-" "curl/8.1 (x; \\"y\\")" 0.250
10.0.0.8 - - [15/Mar/2024:14:22:09 +0000] "GET / HTTP/1.1" 200 5 "https://example.com/" "Mozilla/5.0" 1.003
10.0.0.9 - - [15/Mar/2024:14:22:10 +0000] "" 400 0 "-" "-" 0.000""",
        {"message": "GET /a?b=c HTTP/2.0", "status": 502, "referer": None, "duration_ms": 250.0},
    ),
    "syslog": (
        """Mar 15 14:22:08 web1 sshd[4711]: error: bad key
Mar 15 14:22:09 web1 kernel: [ 12.345] eth0 up
Mar 15 14:22:10 web1 last message repeated 2 times""",
        {"timestamp": TIME, "level": "ERROR", "host": "web1", "logger": "sshd", "pid": 4711},
    ),
    "syslog_priority": (
        """<34>Mar 15 14:22:08 web1 su: login failed
<13>Mar 15 14:22:09 web2 cron[7]: started""",
        {"level": "CRITICAL", "facility": "auth", "logger": "su", "message": "login failed"},
    ),
    "syslog_iso": (
        """2024-03-15T14:22:08.123456+00:00 web1 systemd[1]: Started a unit.
2024-03-15T14:22:09.000001+00:00 web1 kernel: INFO: task blocked""",
        {"level": None, "host": "web1", "logger": "systemd", "message": "Started a unit."},
    ),
    "syslog_5424": (
        """<163>1 2024-03-15T14:22:08.003Z web1 shop 4711 ID47 [a@1 b="x\\] y"][c@1 d="e"] login failed
<165>1 2024-03-15T14:22:09.003Z web1 shop - - - opened""",
        {
            "level": "ERROR",
            "logger": "shop",
            "pid": 4711,
            "message_id": "ID47",
            "message": "login failed",
        },
    ),
    "logcat": (
        """03-15 14:22:08.123  4711  4712 E ShopUsers: login failed
03-15 14:22:09.001  4713 14714 D Power   : released""",
        {
            "timestamp": f"{TIME}.123000",
            "level": "ERROR",
            "logger": "ShopUsers",
            "pid": 4711,
            "thread": "4712",
        },
    ),
    "logcat_time": (
        """03-15 14:22:08.123 W/ShopUsers( 4711): login failed
03-15 14:22:09.001 I/Power   (14714): released""",
        {"level": "WARN", "logger": "ShopUsers", "pid": 4711, "message": "login failed"},
    ),
    "padded_logger": (
        """2024-03-15 14:22:08,123 ERROR Users                login failed, retrying
2024-03-15 14:22:09,001 INFO  Pool                 3 connections opened""",
        {"level": "ERROR", "logger": "Users", "message": "login failed, retrying"},
    ),
    "american": (
        """3/15/2024 2:22:08 PM [Error] login failed
3/15/2024 2:22:09 PM [Information] opened the pool""",
        {"timestamp": TIME, "level": "ERROR", "message": "login failed"},
    ),
    "iso_basic": (
        """20240315T142208,123 WARN com.example.Users$Login: login failed
20240315T142209,001 INFO com.example.Pool: opened""",
        {"timestamp": f"{TIME}.123000", "level": "WARN", "logger": "com.example.Users$Login"},
    ),
    "old_mysql": (
        """240315 14:22:08 [Warning] Aborted a connection
240315 14:22:09 [Note] Ready for connections""",
        {"timestamp": TIME, "level": "WARN", "message": "Aborted a connection"},
    ),
    "epoch": (
        """1710512528 web1 SHOP ERROR login failed
1710512529 web2 SHOP INFO opened the pool""",
        {"timestamp": f"{TIME}+00:00", "level": "ERROR", "message": "login failed"},
    ),
    "bars": (
        """2024-03-15 14:22:08:006|Users|4711|login failed
2024-03-15 14:22:09:001|Orders|4711|opened the pool""",
        {"timestamp": f"{TIME}.006000", "logger": "Users", "message": "login failed"},
    ),
    "compose": (
        """web_1  | 2024-03-15 14:22:08,123 ERROR com.example.Users - login failed
db_1   | 2024-03-15 14:22:09,001 INFO com.example.Pool - opened""",
        JAVA,
    ),
    "time_of_day": (
        """14:22:08.123 [main] ERROR com.example.Users -- login failed
14:22:09.001 [main] INFO  com.example.Pool -- opened""",
        {**JAVA, "timestamp": f"{TIME}.123000", "thread": "main"},
    ),
    "logfmt": (
        """ts=2024-03-15T14:22:08.123Z level=error caller=a.go:4 msg="login \\"x\\" failed" traceID=ab took=250ms n=3
ts=2024-03-15T14:22:09.001Z level=info msg=opened took=1m3s ok=true""",
        {
            "level": "ERROR",
            "message": 'login "x" failed',
            "trace_id": "ab",
            "duration_ms": 250.0,
            "n": 3,
        },
    ),
    "level_and_logfmt": (
        """2024-03-15T14:22:08Z ERROR service=shop trace=ab msg="login failed"
2024-03-15T14:22:09Z INFO service=shop trace=cd msg=opened""",
        {"level": "ERROR", "service": "shop", "trace_id": "ab", "message": "login failed"},
    ),
    "short_logger": (
        """2024-03-15 14:22:08 [shop,abc123] ERROR Users user=7 - login failed
2024-03-15 14:22:09 [shop,abc124] INFO Orders user=8 - opened""",
        {"logger": "Users", "trace_id": "abc123", "user": 7, "message": "login failed"},
    ),
    "stamped_logfmt": (
        """2024-03-15T14:22:08Z level=warn msg="login failed" user=7
2024-03-15T14:22:09Z level=info msg=opened""",
        {"timestamp": f"{TIME}+00:00", "level": "WARN", "message": "login failed", "user": 7},
    ),
}
