greeting: "hello {{ learnt }}"
