# The methods of dates, times and zones, and those that are called on a class.
- hosts: all
  gather_facts: false
  ignore_errors: true
  vars:
    d: "{{ '2024-03-01 12:30:45' | to_datetime }}"
    z: 2024-03-01T12:30:45.123+02:00
    day: 2024-03-01
  tasks:
    - debug: {msg: "{% for t in ['2024-03-01', '20240301', '2024-W09-5', '2024W095', '2024-W09', '2024-03-01T12', '2024-03-01 12:30', '20240301T123045', '2024-03-01T12:30:45,5', '2024-03-01T12:30:45.1234567Z', '2024-03-01T12:30+02', '2024-03-01T12:30-0230', '2024-03-01T12:30:00+02:00:30'] %}{{ d.fromisoformat(t) }};{% endfor %}"}
    - debug: {msg: "{{ d.fromisoformat('2024-3-1') }}"}
    - debug: {msg: "{{ d.fromisoformat('2024-02-30') }}"}
    - debug: {msg: "{{ day.fromisoformat('2024-05-06') | string }}"}
    - debug: {msg: "{{ [d.combine(day, z.time()), d.combine(z, z.timetz()), d.combine(day, d.time(), z.tzinfo), d.strptime('03/2024', '%m/%Y')] | map('string') }}"}
    - debug: {msg: "{{ [d.now().year > 2000, d.utcnow().year > 2000, d.today().year > 2000, day.today() | type_debug, d.now(z.tzinfo).utcoffset() | string] }}"}
    - debug: {msg: "{{ [d.timetuple().tm_yday, d.timetuple()[0], d.timetuple() | list, z.utctimetuple() | list, d.utctimetuple() | list, day.timetuple() | list, z.timetuple().tm_isdst] }}"}
    - debug: {msg: "{{ [d.isocalendar().week, d.isocalendar()[1], d.isocalendar().year, day.isocalendar().weekday] }}"}
    - debug: {msg: "{{ [z.tzname(), d.tzname(), z.dst(), z.tzinfo | string, z.fold, z.tzinfo.utcoffset(z) | string, z.tzinfo.tzname(z), z.tzinfo == z.tzinfo, d.tzinfo is none, z.astimezone(z.tzinfo.utc).tzname()] }}"}
    - debug: {msg: "{{ [d.time().hour, d.time().isoformat(), z.time().isoformat('minutes'), z.timetz().isoformat(), d.time().strftime('%H|%Y'), d.time() < z.time(), d.time() == d.time(), d.time() | type_debug, [d.time()] | string, '{:%H}'.format(d.time())] }}"}
    - debug: {msg: "{{ d.time() }}"}
    - debug: {msg: "{{ d.time() | to_json }}"}
    - debug: {msg: "x{{ d.time() }}"}
    - debug: {msg: "{{ [d.min, d.max, day.min, day.max, d.resolution, day.resolution, d.time().max, (z - z).resolution] | map('string') }}"}
    - debug: {msg: "{{ (d + d.resolution * 1000000 * 60) | string }}"}
    - debug: {msg: "{{ (day + day.resolution * 7) | string }}"}
    - debug: {msg: "{{ d.time().year }}"}
    - debug: {msg: "{{ day.hour }}"}
    - debug: {msg: "{{ [d.fromordinal(738946), day.fromordinal(1), d.fromisocalendar(2024, 9, 5), d.utcfromtimestamp(1700000000.5), d.fromtimestamp(1700000000, z.tzinfo)] | map('string') }}"}
    - debug: {msg: "{{ [d.replace(tzinfo=z.tzinfo), z.replace(tzinfo=none), z.astimezone(z.tzinfo.utc), d.replace(2020), z.time().replace(1), day.replace(day=5)] | map('string') }}"}
    - debug: {msg: "{{ [{}.items is callable, ''.upper is callable, dict.items is callable, d is callable, dict.fromkeys(['a'], 1), dict.keys({'a': 1}) | list] }}"}
