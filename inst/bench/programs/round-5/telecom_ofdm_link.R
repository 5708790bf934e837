# Sends 16-QAM OFDM symbols through a saturating amplifier and a fading multipath channel.
# It finds the symbol error rate and the spectral leakage at several amplifier back-offs.

make <- function(scale) {
  set.seed(503)
  blocks <- 120 * scale
  draw <- function(rows, sd) matrix(rnorm(rows * blocks, sd = sd), rows)
  labels <- function() matrix(sample(0:3, 128 * blocks, replace = TRUE), 128)
  delay_profile <- exp(-(0:7) / 2) / sum(exp(-(0:7) / 2))
  list(
    label_i = labels(), label_q = labels(),
    taps_re = draw(8, sqrt(delay_profile / 2)), taps_im = draw(8, sqrt(delay_profile / 2)),
    noise_re = draw(128, sqrt(0.5)), noise_im = draw(128, sqrt(0.5)),
    back_off_db = seq(0, 11, by = 1), peak_snr_db = 30
  )
}

on_device <- c("label_i", "label_q", "taps_re", "taps_im", "noise_re", "noise_im")

zero_pad <- function(z, rows) rbind(z, matrix(0, rows - nrow(z), ncol(z)))

nearest_label <- function(level) pmin(pmax(round((level * sqrt(10) + 3) / 2), 0), 3)

job <- function(inputs) {
  used <- seq_len(nrow(inputs$label_i))
  size <- 2 * length(used)
  sent <- (2 * inputs$label_i - 3 + 1i * (2 * inputs$label_q - 3)) / sqrt(10)
  wave <- mvfft(zero_pad(sent, size), inverse = TRUE) / sqrt(length(used))
  power <- Mod(wave)^2
  channel <- mvfft(zero_pad(inputs$taps_re + 1i * inputs$taps_im, size))[used, ]
  noise <- (inputs$noise_re + 1i * inputs$noise_im) * 10^(-inputs$peak_snr_db / 20)
  link <- vapply(inputs$back_off_db, function(back_off) {
    drive <- 10^(-back_off / 10)
    amplified <- wave * sqrt(drive / sqrt(1 + (drive * power)^2))
    spectrum <- mvfft(amplified) * (sqrt(length(used)) / size)
    in_band <- spectrum[used, ]
    gain <- Re(sum(in_band * Conj(sent))) / sum(Mod(sent)^2)
    received <- (channel * in_band + noise) / (gain * channel)
    wrong <- nearest_label(Re(received)) != inputs$label_i |
      nearest_label(Im(received)) != inputs$label_q
    density <- rowMeans(Mod(spectrum)^2)
    c(
      errors = mean(wrong), distortion = sqrt(mean(Mod(in_band / gain - sent)^2)),
      leakage = 10 * log10(sum(density[-used]) / sum(density[used]))
    )
  }, numeric(3))
  peak_db <- 10 * log10(apply(power, 2, max) / colMeans(power))
  list(
    symbol_error_rate = link["errors", ], error_vector = link["distortion", ],
    leakage_db = link["leakage", ],
    peak_to_average_db = quantile(peak_db, c(0.5, 0.9, 0.99), names = FALSE)
  )
}
