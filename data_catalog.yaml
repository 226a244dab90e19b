# Named sources. docs/catalog.md describes the keys and how to add a catalog of your own.
# The addresses are as published by others and have not been tried from this project.

ssv32.1:
  kind: satellite
  title: Scripps marine free-air anomaly, version 32.1, 1′
  format: NetCDF grid
  url:
    - https://topex.ucsd.edu/pub/global_grav_1min/grav_32.1.nc
    - https://topex.ucsd.edu/pub/archive/grav/grav_32.1.nc
  citation: &scripps >-
    Sandwell, D. T., Harper, H., Tozer, B. and Smith, W. H. F. (2021). Gravity field recovery from
    geodetic altimeter missions. Advances in Space Research 68, 1059. doi:10.1016/j.asr.2019.09.011
  terms: &scripps_terms >-
    A public download from Scripps Institution of Oceanography. Cite the paper, and read the
    notices in the download folder before passing the grid on or using it commercially.

ssv33.1:
  kind: satellite
  title: Scripps marine free-air anomaly, version 33.1, 1′
  format: NetCDF grid
  url:
    - https://topex.ucsd.edu/pub/global_grav_1min/grav_33.1.nc
    - https://topex.ucsd.edu/pub/archive/grav/grav_33.1.nc
  citation: *scripps
  terms: *scripps_terms

ssv34.1:
  kind: satellite
  title: Scripps marine free-air anomaly, version 34.1, 1′
  format: NetCDF grid
  url:
    - https://topex.ucsd.edu/pub/global_grav_1min/grav_34.1.nc
    - https://topex.ucsd.edu/pub/archive/grav/grav_34.1.nc
  citation: *scripps
  terms: *scripps_terms

earth_faa:
  kind: satellite
  title: Scripps marine free-air anomaly, in the version that GMT serves, 1′
  format: GMT tiles
  url: &gmt
    - https://oceania.generic-mapping-tools.org
    - https://www.star.nesdis.noaa.gov/data/socd3/lsa/gmtdata
  tiles: earth_faa_01m_p
  citation: *scripps
  terms: *scripps_terms

swot:
  kind: satellite
  title: Scripps marine free-air anomaly with SWOT, version 06, 1′
  format: NetCDF grid
  url: https://topex.ucsd.edu/pub/global_grav_1min_SWOT/grav_SWOT_06.nc
  citation: >-
    Yu, Y., Sandwell, D. T. and Dibarboure, G. (2024). Abyssal marine tectonics from the SWOT
    mission. Science 386, 1251-1256. doi:10.1126/science.ads4472; and Sandwell, D. T.,
    Harper, H., Tozer, B. and Smith, W. H. F. (2021). doi:10.1016/j.asr.2019.09.011
  terms: *scripps_terms

egm2008:
  kind: reference
  title: EGM2008 coefficients to degree 2190, tide-free
  format: ICGEM .gfc
  url: https://icgem.gfz.de/getmodel/gfc/c50128797a9cb62e936337c890e4425f03f0461d7329b09a8cc8561504465340/EGM2008.gfc
  sha256: ab5b524da073e63b5bdceb7ca47a0de07a26dd44a1c5798f39fc98dc80af70fd # as pyshtools 4.14.1 lists it
  citation: >-
    Pavlis, N. K., Holmes, S. A., Kenyon, S. C. and Factor, J. K. (2012). The development and
    evaluation of the Earth Gravitational Model 2008 (EGM2008). Journal of Geophysical Research
    117, B04406. doi:10.1029/2011JB008916
  terms: Released to the public by the US NGA and served by ICGEM at GFZ. Credit both.

gebco:
  kind: bathymetry
  title: GEBCO's elevation, in the release that GMT serves, 15″
  format: GMT tiles
  url: *gmt
  tiles: earth_gebco_15s_p
  citation: GEBCO Compilation Group. The GEBCO Grid. www.gebco.net gives each release's DOI.
  terms: In the public domain. Credit GEBCO, and do not use it for navigation.

srtm15:
  kind: bathymetry
  title: SRTM15+ elevation, in the release that GMT serves, 15″
  format: GMT tiles
  url: *gmt
  tiles: earth_relief_15s_p
  citation: >-
    Tozer, B., Sandwell, D. T., Smith, W. H. F., Olson, C., Beale, J. R. and Wessel, P. (2019).
    Global bathymetry and topography at 15 arc sec: SRTM15+. Earth and Space Science 6, 1847-1864.
    doi:10.1029/2019EA000658
  terms: Free for research and teaching. Commercial use needs the leave of UC San Diego.

# The six of its 33 surveys that the SDRL paper names. No direct address is known for any of them.

gravity_gregg2007: &mgds
  kind: ships
  title: Gravity_Gregg2007
  obtain: Search for Gravity_Gregg2007 at https://www.marine-geo.org and take the free-air files.
  citation: >-
    The investigators named on the data set's page, and the Marine Geoscience Data System
    (www.marine-geo.org).
  terms: >-
    MGDS data are under CC BY-NC-SA 3.0 US: credit the investigators and MGDS; no commercial use.
    See https://www.marine-geo.org/about/terms_of_use.php.

epr_18s-22s_cormier:
  <<: *mgds
  title: EPR:18S-22S_Cormier, East Pacific Rise
  obtain: Search for EPR:18S-22S_Cormier at https://www.marine-geo.org and take the free-air files.

epr_12n-16n_cormier:
  <<: *mgds
  title: EPR_12N-16N_FreeAir_Cormier, East Pacific Rise
  obtain: Search for EPR_12N-16N_FreeAir_Cormier at https://www.marine-geo.org.

subduction_bassett:
  <<: *mgds
  title: Subduction Bassett
  obtain: >-
    Search for Bassett's subduction-zone grids at https://www.marine-geo.org and take free-air
    files only, not residual ones.

mgl1305:
  <<: *mgds
  title: R/V Marcus G. Langseth cruise MGL1305
  obtain: >-
    Search for MGL1305 at https://www.marine-geo.org and take the processed gravity, or order the
    cruise as MGD77T from NOAA NCEI's trackline archive.

mgl1309:
  <<: *mgds
  title: R/V Marcus G. Langseth cruise MGL1309
  obtain: >-
    Search for MGL1309 at https://www.marine-geo.org and take the processed gravity, or order the
    cruise as MGD77T from NOAA NCEI's trackline archive.
