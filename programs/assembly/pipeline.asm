; Two layers on two cores. Core 0 starts on the next input while core 1 finishes the last, so the interval is shorter
; than the latency, and the core with more to do sets it.
;
;   pimcycle run programs/assembly/pipeline.asm --arch tiny
.format 1

.core 0
.group 2
  setbw ibiw=8, obiw=8
  sldi r4, 0
  sldi r5, 64
  ld r4, r0, size=64             ; registers start at zero, so this reads global address 0
  mvmul r5, r4, group=0, mbiw=8
  send r5, core=1, size=64       ; blocks until core 1 is in its recv

.core 1
.group 2
.group 2
  setbw ibiw=8, obiw=8
  sldi r2, 256
  sldi r4, 0
  sldi r5, 64
  sldi r6, 128
  recv r4, core=0, size=64
  mvmul r5, r4, group=0, mbiw=8  ; with --set core.rob_size=4 these two overlap
  mvmul r6, r4, group=1, mbiw=8
  st r2, r5, size=128
