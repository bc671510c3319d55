# Prints results.tsv (scale, key, value) as one Markdown table a scale. Later lines win.
BEGIN { FS = "\t" }
NF == 3 {
  if (!($1 in seen)) scales[seen[$1] = ++scale_count] = $1
  values[$1, $2] = $3
}

function get(key) { return (scale, key) in values ? values[scale, key] : "" }
function show(value, unit) {
  if (value == "") return ""
  if (unit != "s") return sprintf(value + 0 >= 100 ? "%.0f %s" : "%.1f %s", value, unit)
  return value + 0 < 1 ? show(1000 * value, "ms") : sprintf(value + 0 >= 100 ? "%.1f s" : "%.2f s", value)
}
function join(a, b) { return a == "" || b == "" ? a b : a "; " b }
function remark(before, key, after) { return get(key) == "" ? "" : before get(key) after }

# Targets are for full size. `met` counts only where `known`.
function line(work, peer, ours, unit, target, known, met, note) {
  if (peer == "" && ours == "") return
  printf "| %s | %s | %s | %s | %s | %s | %s |\n", work, show(peer, unit), show(ours, unit),
    (peer != "" && ours + 0 > 0) ? sprintf(peer < 2 * ours ? "%.2f" : "%.1f", peer / ours) : "", target,
    scale != "full" || ours == "" || !known ? "" : met && note !~ /INVALID|DIFFERENT/ ? "met" : "missed", note
}
function at_most(work, peer, ours, unit, limit, note) {
  line(work, peer, ours, unit, show(limit, unit), 1, ours + 0 <= limit, note)
}
function faster(work, key, peer_key, times, note,   ours, peer) {
  ours = get(key ".s"); peer = get(peer_key ".s")
  line(work, peer, ours, "s", times " times as fast", peer != "", ours * times <= peer + 0,
    join(proofs(key, peer_key), note))
}

function proofs(key, other_key,   ours, other) {
  ours = get(key ".proofs"); other = get(other_key ".proofs")
  if (ours == "invalid" || other == "invalid") return "INVALID proof"
  if (ours == "" || other == "") return ours other == "" ? "" : "verified"
  return ours == other ? "verified, same bytes" : "DIFFERENT bytes"
}
function pages(row,   huge) {
  huge = get(row ".main.huge_pages")
  return huge == "" ? "" : huge == "true" ? "huge pages" : "small pages"
}
function capped(gib, limit,   key) {
  key = "porep.cap" gib
  at_most("The same under a GPU memory cap of " gib " GiB", "", get(key ".s"), "s", limit,
    join(proofs(key, "porep.main"), remark("", key ".gpu_gib", " GiB allocated")))
}
function winning_during(work, key) {
  key = key ".winning"
  at_most("Slowest WinningPoSt during " work, "", get(key ".max_s"), "s", 0.5,
    join(proofs(key, "winning.main"), "median " show(get(key ".s"), "s")))
}

function skewed(work, name) {
  at_most("A partition " work, "", get("kernels.skew.witness_" name "_ms"), "ms",
    get("kernels.skew.witness_random_ms") + 0, "verified; the target is the time for random values")
}

function synthesis(work, key, times,   ours, peer) {
  ours = get(key ".sealant.s"); peer = get(key ".bellperson.s")
  line(work ", synthesis beside bellperson", peer, ours, "s", times == 1 ? "no slower" : times " times as fast",
    peer != "", ours * times <= peer + 0, remark("", key ".sealant.rows", " rows"))
}
function each(key) { return get(key ".s") == "" ? "" : get(key ".s") / get(key ".partitions") }
function production(   ours, peer, bytes) {
  synthesis("Real PoRep", "production.porep", 1.25)
  ours = get("production.porep.sealant.peak_gib"); peer = get("production.porep.bellperson.peak_gib")
  line("Its peak memory, segments included", peer, ours, "GiB", "an eighth", peer != "", 8 * ours <= peer + 0)
  synthesis("Real WindowPoSt", "production.window", 1)
  ours = get("production.main.digests"); peer = get("production.peer.digests")
  bytes = ours == "" ? "" : peer == "" ? "verified" : index(ours, peer) == 1 ? "verified, same bytes" : "DIFFERENT bytes"
  line("Real PoRep, from vanilla proofs to proofs", get("production.peer.s"), get("production.main.s"), "s", "", 0, 0,
    join(bytes, join(remark("", "production.main.partitions", " partitions"), remark("the peer ", "production.peer.partitions", ""))))
  line("The same for each partition", each("production.peer"), each("production.main"), "s")
  ours = get("production.main.agent_gib")
  line("Its peak memory, SRS and pool included", get("production.peer.peak_gib"),
    ours == "" ? "" : ours + get("production.main.peak_gib"), "GiB", "", 0, 0, remark("the agent ", "production.main.agent_gib", " GiB"))
}

function table(   disk, srs, i, names) {
  printf "%s. %s. %s.\n\n", scale == "full" ? "Full size" : "Scaled down to 2^" scale, get("machine"), get("version")
  print "| Work | Peer | Sealant | Ratio | Target | | Notes |\n|---|--:|--:|--:|---|---|---|"
  faster("PoRep, 10 partitions, through the drop-in", "porep.main", "porep.peer", 5, pages("porep"))
  capped(22, 11)
  capped(10, 14)
  line("Ten different packed witnesses, `sealant prove`", "", get("porep.distinct.s"), "s")
  faster("SnapDeals, 16 partitions as 10 + 6", "snap.main", "snap.peer", 4, pages("snap"))
  at_most("WindowPoSt, 1 partition", get("window.peer.s"), get("window.main.s"), "s", 5,
    join(proofs("window.main", "window.peer"), pages("window")))
  at_most("WinningPoSt", get("winning.peer.s"), get("winning.main.s"), "s", 0.075,
    proofs("winning.main", "winning.peer"))
  winning_during("PoRep", "porep.main")
  winning_during("PoRep under the 10 GiB cap", "porep.cap10")
  winning_during("WindowPoSt", "window.main")
  winning_during("WindowPoSt under the 10 GiB cap", "window.cap10")
  at_most("NTT, beside sppark", get("kernels.peer.ntt_ms"), get("kernels.main.ntt_ms"), "ms", 36)
  at_most("G1 MSM, random scalars, beside sppark", get("kernels.peer.msm_g1_ms"), get("kernels.main.msm_g1_ms"), "ms", 550)
  skewed("of one repeated full-width value", "repeated")
  skewed("of ones", "ones")
  at_most("PoRep SRS ready, from the page cache", get("porep.peer.load_s"), get("porep.main.load_s"), "s", 6,
    join(remark("", "porep.main.cached_percent", "% cached"), remark("for the peer ", "porep.peer.cached_percent", "%")))
  disk = get("porep.disk.read_s")
  at_most("The same from disk", "", get("porep.disk.load_s"), "s", 1.25 * disk,
    join("the disk's own read takes " show(disk, "s"), get("porep.disk.method")))
  srs = get("porep.srs_gib")
  at_most("The agent's peak host memory for PoRep", "", get("porep.main.peak_gib"), "GiB", srs + 16,
    "the SRS has " show(srs, "GiB"))
  line("GPU busy under two clients", "", get("porep.busy.percent"), "%", "97 %", 1,
    get("porep.busy.percent") + 0 >= 97, remark("the driver says ", "porep.busy.driver_percent", " %"))
  faster("CPU back end, SHA-256 circuit, beside bellperson", "cpu.sha256", "cpu.sha256.peer", 1.5)
  faster("CPU back end, Poseidon circuit, beside bellperson", "cpu.poseidon", "cpu.poseidon.peer", 1.5)
  production()
  split("cuda agent cap22 cap10", names, " ")
  for (i = 1; i in names; i++)
    if (get("tests." names[i]) != "") printf "| Tests: %s | | %s | | | | |\n", names[i], get("tests." names[i])
  print ""
}

END { for (n = 1; n <= scale_count; n++) { scale = scales[n]; table() } }
