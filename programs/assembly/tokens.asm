; Two cores share one buffer in global memory, and take turns through event registers.
;
;   pimcycle run programs/assembly/tokens.asm --arch tiny
.format 1

.core 0                                ; the producer
  setbw ibiw=8, obiw=8
  lldi r4, 7, len=256                  ; fill a local buffer with sevens
  st r0, r4, size=256
  sync core=1, event_register=0        ; "the buffer is full"
  wait event_register=1, wait_value=1  ; without this it would run ahead and overwrite the buffer

.core 1                                ; the consumer
  setbw ibiw=8, obiw=8
  wait event_register=0, wait_value=1
  ld r4, r0, size=256
  sync core=0, event_register=1        ; "the buffer is free"
  vtanh r4, r4, len=256                ; overlaps the producer's next generation
