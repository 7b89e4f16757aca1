version: 1
cassette: cassette.jsonl
cases:
  - { name: long output, transcript: long-output.jsonl, condition: "npm test exits 0 & <b>", expect: not-met }
  - { name: masked keys, transcript: masked-keys.jsonl, condition: "sk-ant-kkkkkkkkkkkkkkkkkkkkkkkk works", expect: not-met }
  - { name: dropped window, transcript: dropped-window.jsonl, condition: it works, expect: not-met }
