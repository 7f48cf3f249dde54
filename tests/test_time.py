"""The emulator's model of time."""

from emulated import EmulatorTest

LOAD, WAIT = "ds_read_b32 v10, v1", "s_waitcnt lgkmcnt(0)"
MOVES = ["v_mov_b32 v1, 0"] * 5


class TimeTest(EmulatorTest):
    def time(self, lines, groups=1, threads=64, slowness=1.0):
        self.assertEqual(self.run_code(["v_mov_b32 v1, 0", *lines], threads=threads)[1], "")
        return self.emulator._replace(slowness=slowness).time(self.launch, 100_000, groups, self.folder / "input")

    def test_a_lone_wave_waits_for_a_load_unless_other_work_hides_it(self):
        early, late = (self.time(lines)["cycles"] for lines in ([LOAD, *MOVES, WAIT], [LOAD, WAIT, *MOVES]))
        self.assertEqual(late - early, 5 * 4)

    def test_other_waves_hide_waits_but_not_work(self):
        def gain(lines):
            return self.time(lines, 1, 256)["cycles"] / self.time(lines, 4, 256)["cycles"]

        self.assertGreater(gain([LOAD, WAIT] * 100), 3.5)
        self.assertLess(gain(MOVES * 400), 1.1)

    def test_waves_wait_at_a_barrier(self):
        """The first wave works before it, and the second after."""
        def work(wave):
            return [f"s_cmp_lg_u32 s20, {64 * wave}", f"s_cbranch_scc1 skip{wave}", *MOVES * 100, f"skip{wave}:"]

        apart, together = (self.time(["v_readfirstlane_b32 s20, v0", *work(0), between, *work(1)], threads=128)
                           for between in ("s_barrier", "s_nop 0"))
        self.assertAlmostEqual(apart["cycles"] - together["cycles"], 500 * 4, delta=50)

    def test_threads_conflict_in_a_bank_of_lds(self):
        spread, same = (self.time([f"v_lshlrev_b32 v1, {shift}, v0", LOAD, WAIT])["cycles"] for shift in (2, 7))
        self.assertEqual(same - spread, 64 - 2)

    def test_the_second_cache_takes_its_time_once_for_a_line(self):
        load = ["global_load_dword v10, v1, s[24:25]", "s_waitcnt vmcnt(0)"]
        (none, once, twice), slow = (self.time(load * n)["cycles"] for n in range(3)), self.time(load, slowness=2)
        self.assertAlmostEqual(once - none, 312, delta=15)
        self.assertAlmostEqual(twice - once, 126, delta=15)
        self.assertAlmostEqual(slow["cycles"] - once, 312, delta=15)

    def test_spill_code_is_free_in_the_floor(self):
        plain, spilling = self.time([]), self.time(["v_writelane_b32 v2, s24, 0"] * 10)
        self.assertEqual((plain["floor"], spilling["floor"]), (plain["cycles"],) * 2)
        self.assertEqual(spilling["cycles"] - plain["cycles"], 10 * 4)
