// A Raspberry Pi Pico under rp2040js, with its USB serial port on standard input and output.
// Usage: node pico.mjs RP2040JS_ENTRY BOOTROM FLASH_IMAGE. tools/pico.py starts it.
import fs from "node:fs";
import { pathToFileURL } from "node:url";

const [entry, bootromPath, imagePath] = process.argv.slice(2);
const { ConsoleLogger, LogLevel, Simulator, USBCDC } = await import(pathToFileURL(entry));

const NANOS_PER_CYCLE = 8; // 125 MHz
const STEPS_BETWEEN_POLLS = 20000;
const FLASH_BASE = 0x10000000;

const { rp2040: chip, clock } = new Simulator();
const { core } = chip;
chip.logger = new ConsoleLogger(LogLevel.Error);
console.error = console.warn = console.log = () => {};
chip.loadBootrom(new Uint32Array(new Uint8Array(fs.readFileSync(bootromPath)).buffer));
chip.flash.set(fs.readFileSync(imagePath));

// rp2040js has no flash chip to write to, so the boot ROM's two routines are done here, in no time.
function romFunction(code) {
  const wanted = code.charCodeAt(0) | (code.charCodeAt(1) << 8);
  let at = chip.readUint16(0x14);
  while (chip.readUint16(at) !== wanted) at += 4;
  return chip.readUint16(at + 2) & ~1;
}
const ERASE = romFunction("RE");
const PROGRAM = romFunction("RP");

function writeFlash() {
  const [offset, second, third] = core.registers;
  if (core.PC === ERASE) chip.flash.fill(0xff, offset, offset + second);
  else for (let i = 0; i < third; i++) chip.flash[offset + i] &= chip.readUint8(second + i);
  core.PC = core.LR & ~1;
}

// The descriptor is non-blocking, and a direction that is not ready moves no bytes.
function transfer(move) {
  try {
    return move();
  } catch (error) {
    if (error.code === "EAGAIN") return 0;
    throw error;
  }
}

const serial = new USBCDC(chip.usbCtrl);
const incoming = Buffer.alloc(256);
const pause = new Int32Array(new SharedArrayBuffer(4));
let outgoing = Buffer.alloc(0);
let connected = false;
serial.onDeviceConnected = () => (connected = true);
serial.onSerialData = (data) => (outgoing = Buffer.concat([outgoing, data]));

core.PC = FLASH_BASE;
for (;;) {
  let idleNanos = 0;
  for (let step = 0; step < STEPS_BETWEEN_POLLS && idleNanos < 1e6; step++) {
    if (core.waiting) {
      const nanos = Math.min(clock.nanosToNextAlarm || 1e6, 1e6);
      idleNanos += nanos;
      clock.tick(nanos);
    } else if (core.PC === ERASE || core.PC === PROGRAM) writeFlash();
    else clock.tick(core.executeInstruction() * NANOS_PER_CYCLE);
  }
  if (outgoing.length) outgoing = outgoing.subarray(transfer(() => fs.writeSync(1, outgoing)));
  if (connected && serial.txFIFO.itemCount <= incoming.length) {
    const count = transfer(() => fs.readSync(0, incoming));
    for (const byte of incoming.subarray(0, count)) serial.sendSerialByte(byte);
  }
  if (idleNanos >= 1e6) Atomics.wait(pause, 0, 0, 1);
}
